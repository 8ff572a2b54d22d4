"""`c4 follow`."""

import os
import time
from argparse import Namespace
from contextlib import closing
from importlib import import_module

from c4_bringup import node_main
from c4_bringup.arguments import assignments
from c4_bringup.children import Children, command_of
from c4_bringup.launching import plan
from c4_io.signals import deferred_signals


def run(options: Namespace) -> int:
    planned = plan(assignments(options.settings))
    import_module("rclpy")  # so that its absence is reported once, and not by every child
    only, *others = planned.processes
    if not (others or planned.rviz_arguments):
        # A supervisor would cost a second interpreter's memory and start-up.
        if only.environment:
            command = command_of(only)
            os.execve(command[0], command, os.environ | only.environment)
        return node_main.main(only.executable, only.arguments)
    with deferred_signals() as signals, closing(Children(planned)) as children:
        while not (signals or children.check()):
            time.sleep(0.1)
    return 0
