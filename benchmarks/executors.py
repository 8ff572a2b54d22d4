"""The CPU time of the composed nodes on each executor: `executors.py FASTESTDET_ONNX`."""

import os
import sys

import numpy as np

from c4_bringup.dds import private_dds
from c4_bringup.nodes.runner import ros_context
from c4_detector import Detector
from c4_io.program import configure_libraries
from c4_tools.bench.cases import simulated
from c4_tools.bench.live import time_nodes
from c4_tools.bench.report import PEER
from c4_tools.bench.stages import time_calls

EXECUTORS = "wait_set", "single_threaded", "events"
ROUNDS, FRAMES = 3, 90


def main(peer_file: str) -> None:
    configure_libraries()
    os.environ.update(private_dds())
    case, peer = simulated("three people", (640, 480)), Detector.load(peer_file)
    ratios: dict[str, list[float]] = {name: [] for name in EXECUTORS}
    with ros_context([]):
        for name in EXECUTORS * ROUNDS:  # in turn, so that all meet the same machine
            os.environ["C4_EXECUTOR"] = name
            calls = time_calls(case, "default", peer, FRAMES)
            (peer_s,) = (np.median(each.seconds) for each in calls if each.name == PEER)
            timings = time_nodes(case, [], name, FRAMES)
            (cpu_s,) = (each.seconds[0] for each in timings if "CPU" in each.name)
            ratios[name].append(cpu_s / peer_s)
    for name, values in ratios.items():
        print(f"{name:16} {np.median(values):.2f} F a frame")


if __name__ == "__main__":
    main(sys.argv[1])
