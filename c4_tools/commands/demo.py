"""`c4 demo`: follows a simulated person over DDS, and writes a video."""

import os
import time
from argparse import Namespace
from contextlib import closing

import numpy as np

from c4_bringup.arguments import assignments, with_params_file
from c4_bringup.children import Children
from c4_bringup.dds import large_message_environment, private_dds
from c4_bringup.launching import plan
from c4_bringup.nodes.runner import spin
from c4_bringup.nodes.sim import RATE_HZ
from c4_core.errors import InputError
from c4_follower.navigation.controller import ControlSettings
from c4_io.footage import VideoFile
from c4_tools.demo_node import DemoNode, DemoRecord

START_TIMEOUT_S = 30.0
SETTLING_S = 4.0  # the robot starts well back, so the first seconds are not scored
ERROR_RANGE_M = -0.5, 0.8  # the distance errors that count as following


def run(options: Namespace) -> int:
    if not SETTLING_S + 1 <= options.seconds <= 3600:
        raise InputError(f"--seconds must be {SETTLING_S + 1:g} to 3600, not {options.seconds:g}")
    values = {"pan": True} | with_params_file(assignments(options.settings))
    planned = plan(values | {"sim": True, "autostart": True})
    simulator = planned.processes.pop(0)
    os.environ.update(private_dds() | large_message_environment())
    options.out.mkdir(parents=True, exist_ok=True)
    path = options.out / "demo.mp4"
    record, deadline = (
        DemoRecord(VideoFile(path, RATE_HZ)),
        time.monotonic() + START_TIMEOUT_S + options.seconds,
    )
    with (
        closing(record.video),
        closing(Children(planned)) as nodes,
    ):

        def finished() -> bool:
            # The camera goes on until the nodes have ended, or they would report its loss.
            done = nodes.stop() if record.walked_s >= options.seconds else nodes.poll()
            return done or time.monotonic() > deadline

        spin(lambda: DemoNode(record), simulator.arguments, finished)
    if record.walked_s < SETTLING_S + 1 or not record.frames:
        raise InputError("the demo ended before it could be scored")

    distances = np.array(
        record.distances[int(len(record.distances) * SETTLING_S / record.walked_s) :]
    )
    errors = distances - ControlSettings.pick(values).follow_distance
    followed = ERROR_RANGE_M[0] <= errors.min() and errors.max() <= ERROR_RANGE_M[1]
    print(
        f"simulated: {'followed' if followed else 'FAILED to follow'} a person for "
        f"{record.walked_m:.1f} m in {record.walked_s:.0f} s, {distances.min():.2f} to "
        f"{distances.max():.2f} m behind, mean distance error {np.abs(errors).mean():.2f} m"
    )
    print(f"wrote {path}")
    return 0 if followed else 1
