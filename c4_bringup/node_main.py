"""The entry point of every node executable: `python -m c4_bringup.node_main NAME [ARGS]`."""

import os
import sys

from c4_bringup.dds import large_message_environment
from c4_io.program import ExitStatus, exit_status_of


def main(executable: str, ros_arguments: list[str]) -> int:
    """Run an executable's nodes until a signal or the end of their input; return the status."""

    def run() -> int:
        from c4_bringup.nodes import runner  # loads OpenCV, which must be configured first

        if executable in runner.SOURCES:
            os.environ.update(large_message_environment())
            runner.spin(runner.SOURCES[executable], ros_arguments)
        else:
            runner.run_stages(executable, ros_arguments)
        return ExitStatus.SUCCESS

    return exit_status_of(run)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
