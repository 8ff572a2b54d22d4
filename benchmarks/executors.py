"""The CPU time of the composed nodes on each executor: `executors.py FASTESTDET_ONNX`."""

import os
import sys
from collections import defaultdict
from itertools import product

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
ODOMETRY_PER_FRAME = 1, 4
ROUNDS, FRAMES = 5, 60


def main(peer_file: str) -> None:
    configure_libraries()
    os.environ.update(private_dds())
    case, peer = simulated("three people", (640, 480)), Detector.load(peer_file)
    ratios = defaultdict(list)
    with ros_context([]):
        # They take turns, so that all meet the same machine.
        for _, readings, name in product(range(ROUNDS), ODOMETRY_PER_FRAME, EXECUTORS):
            os.environ["C4_EXECUTOR"] = name
            calls = time_calls(case, "default", peer, FRAMES)
            (peer_s,) = (np.median(each.seconds) for each in calls if each.name == PEER)
            timings = time_nodes(case, [], name, FRAMES, readings)
            (cpu_s,) = (each.seconds[0] for each in timings if "CPU" in each.name)
            ratios[readings, name].append(cpu_s / peer_s)
    for (readings, name), values in ratios.items():
        spread = f"{min(values):.2f} to {max(values):.2f}"
        print(f"odometry at {15 * readings} Hz, {name:16}{np.median(values):.2f} F ({spread})")


if __name__ == "__main__":
    main(sys.argv[1])
