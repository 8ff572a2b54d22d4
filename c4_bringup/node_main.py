"""The node executables: `python -m c4_bringup.node_main NAME [--ros-args ...]`."""

import os
import sys

from c4_bringup.dds import large_frames
from c4_io.program import exit_status_of


def main(name: str, ros_arguments: list[str]) -> int:
    def run() -> int:
        from c4_bringup.nodes import runner

        if name in runner.SOURCES:
            os.environ.update(large_frames())
            runner.spin(runner.SOURCES[name], ros_arguments)
        else:
            runner.run_stages(name, ros_arguments)
        return 0

    return exit_status_of(run)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
