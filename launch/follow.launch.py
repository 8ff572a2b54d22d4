"""Run the suite. `ros2 launch c4_bringup follow.launch.py --show-args` lists the arguments."""

import shlex
import sys
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from c4_bringup.launching import GROUPS, REFUSED, RESPAWNED, Process, plan
from c4_bringup.qos import PREFIX
from launch import LaunchContext, LaunchDescription

DECLARED = {name: each for group in GROUPS for name, each in group.declarations().items()}


def _node(process: Process, *more: str) -> Node:
    def ended(event: Any, context: LaunchContext) -> list[Node | Shutdown]:
        # launch's own respawn would repeat `autostart`, and the robot would set off unasked.
        if context.is_shutdown:
            return []
        final = process.source or event.returncode == REFUSED
        return [Shutdown() if final else _node(process, *RESPAWNED)]

    return Node(
        package="c4_bringup",
        executable=process.executable,
        exec_name=process.executable,
        arguments=[*process.arguments, *more],
        additional_env=process.environment,
        prefix=shlex.quote(sys.executable),  # the Python that has just imported the package
        output="screen",
        on_exit=ended,
    )


def _nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    names = set(DECLARED) | {name for name in given if name.startswith(PREFIX)}
    # Run directly, every typed name must be ours. A file that includes this one has its own.
    if any(Path(word).name == Path(__file__).name for word in sys.argv):
        names |= {word.partition(":=")[0] for word in context.argv if ":=" in word}
    planned = plan({name: given[name] for name in names if given[name] != ""})
    nodes = [_node(process) for process in planned.processes]
    if planned.rviz_arguments:
        nodes.append(Node(package="rviz2", executable="rviz2", arguments=planned.rviz_arguments))
    return nodes


def generate_launch_description() -> LaunchDescription:
    # Each defaults to empty, so that a value in params_file can be told from one that was given.
    arguments = [
        DeclareLaunchArgument(
            name, default_value="", description=f"{each.meaning} [{each.default}]"
        )
        for name, each in DECLARED.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_nodes)])
