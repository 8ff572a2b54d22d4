"""`c4 follow`: runs the nodes as the launch file does, where there is no `ros2 launch`."""

import os
import time
from argparse import Namespace
from contextlib import closing
from importlib import import_module

from c4_bringup import node_main
from c4_bringup.arguments import assignments
from c4_bringup.children import Children, command_of
from c4_bringup.launching import Process, plan
from c4_io.program import ExitStatus
from c4_io.signals import deferred_signals

_POLL_PERIOD_S = 0.1


def run(options: Namespace) -> int:
    """Run the nodes until a signal, a failure, or the end of the simulation or the bag."""
    launch_plan = plan(assignments(options.settings))
    import_module("rclpy")  # so that its absence is reported once, and not by every child
    if len(launch_plan.processes) == 1 and not launch_plan.rviz_arguments:
        return _run_in_this_process(launch_plan.processes[0])
    with deferred_signals() as signals, closing(Children(launch_plan)) as children:
        while not (signals or children.poll()):
            time.sleep(_POLL_PERIOD_S)
    return ExitStatus.SUCCESS


def _run_in_this_process(process: Process) -> int:
    """Run a lone executable with no parent, which saves an interpreter's memory and start-up."""
    if process.environment:  # libraries read it only as they load
        command = command_of(process)
        os.execve(command[0], command, os.environ | process.environment)
    return node_main.main(process.executable, process.arguments)
