"""Running nodes until a signal, with a stop for the robot on every way out."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from c4_bringup.nodes.base import StageNode, throttle
from c4_bringup.nodes.detector import DetectorNode
from c4_bringup.nodes.executor import Loop
from c4_bringup.nodes.follower import FollowerNode
from c4_bringup.nodes.stereo import StereoNode
from c4_bringup.nodes.tracker import TrackerNode
from c4_core.errors import InputError
from c4_io.signals import deferred_signals

STAGES: dict[str, Callable[..., StageNode]] = {
    "c4_stereo": StereoNode,
    "c4_detector": DetectorNode,
    "c4_tracker": TrackerNode,
    "c4_follower": FollowerNode,
}
# A robot needs neither of these, so they are imported only when asked for.
SOURCES: dict[str, Callable[[], Node]] = {
    "c4_sim": lambda: import_module("c4_bringup.nodes.sim").SimNode(),
    "c4_bag": lambda: import_module("c4_bringup.nodes.player").PlayerNode(),
}


@contextmanager
def started(ros_arguments: Sequence[str]) -> Iterator[list[int]]:
    """ROS, and the signals received. rclpy's own handlers would end it before a last zero."""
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
    throttle.start()
    with started(ros_arguments) as signals, ExitStack() as cleanup:
        nodes: list[StageNode] = []
        for name in STAGES if executable == "c4_composed" else [executable]:
            first = {"shared": True} if name == "c4_stereo" != executable else {}
            nodes.append(node := STAGES[name](*nodes[-1:], **first))
            cleanup.callback(node.destroy_node)
            if isinstance(node, FollowerNode):
                cleanup.callback(node.drive.halt)
        loop = Loop(nodes)
        while not signals:
            loop.turn()
            throttle.pay()


def spin(
    make_node: Callable[[], Node],
    ros_arguments: Sequence[str],
    finished: Callable[[], bool] = lambda: False,
) -> None:
    """Run a node that is not a stage, until `finished` or until it says that it is."""
    with started(ros_arguments) as signals:
        executor, node = SingleThreadedExecutor(), make_node()
        executor.add_node(node)
        try:
            while not (signals or finished() or getattr(node, "finished", False)):
                executor.spin_once(timeout_sec=0.1)
        finally:
            node.destroy_node()
