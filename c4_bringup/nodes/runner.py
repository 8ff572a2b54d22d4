"""Runs nodes until a signal comes, with a stop for the robot on every way out."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from c4_bringup import embedded
from c4_bringup.nodes.executor import make_executor
from c4_bringup.nodes.group import NODES, NodeGroup
from c4_core.errors import InputError
from c4_io.signals import deferred_signals
from c4_pipeline import Pipeline

# A robot needs neither of these, so they are imported only when asked for.
SOURCES: dict[str, Callable[[], Node]] = {
    "c4_sim": lambda: import_module("c4_bringup.nodes.sim").SimNode(),
    "c4_bag": lambda: import_module("c4_bringup.nodes.player").PlayerNode(),
}
SPIN_TIMEOUT_S = 0.1


@contextmanager
def ros_context(ros_arguments: Sequence[str]) -> Iterator[list[int]]:
    """Start ROS, and yield the list of the signals that have asked the process to end.

    rclpy's own signal handlers would shut ROS down before a last zero could be sent.
    """
    with deferred_signals() as signals:
        try:
            rclpy.init(args=list(ros_arguments), signal_handler_options=SignalHandlerOptions.NO)
        except RuntimeError as error:
            raise InputError(f"ROS could not start: {error}") from None
        try:
            yield signals
        finally:
            rclpy.shutdown()


def run_stages(executable: str, ros_arguments: Sequence[str]) -> None:
    """Run one of the four nodes or, as `c4_composed`, all of them."""
    names = list(NODES) if executable == "c4_composed" else [executable]
    pipeline_class = Pipeline
    if embedded.slowdown() > 1:
        embedded.pin_to_one_core()
        pipeline_class = embedded.ThrottledPipeline
    with ros_context(ros_arguments) as signals, ExitStack() as cleanup:
        executor = make_executor(NodeGroup(names, cleanup, pipeline_class))
        while not signals:
            executor.spin_once()


def spin(
    make_node: Callable[[], Node],
    ros_arguments: Sequence[str],
    finished: Callable[[], bool] = lambda: False,
) -> None:
    """Run a source node, until `finished` says so or the node sets its own `finished`."""
    with ros_context(ros_arguments) as signals:
        executor, node = SingleThreadedExecutor(), make_node()
        executor.add_node(node)
        try:
            while not (signals or finished() or getattr(node, "finished", False)):
                executor.spin_once(timeout_sec=SPIN_TIMEOUT_S)
        finally:
            node.destroy_node()
