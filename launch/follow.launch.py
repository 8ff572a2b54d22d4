"""Starts C4's nodes. `ros2 launch c4_bringup follow.launch.py --show-args` lists the arguments.

`c4_bringup.inheritance` has the rules for including this file in another.
"""

import inspect
import shlex
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
    Shutdown,
    TimerAction,
    UnsetLaunchConfiguration,
)
from launch.events.process import ProcessExited
from launch.logging import get_logger
from launch.utilities import normalize_to_list_of_substitutions, perform_substitutions
from launch_ros.actions import Node

from c4_bringup.arguments import C4_PREFIX, assignments
from c4_bringup.inheritance import Scope, is_run_directly, resolve
from c4_bringup.launching import DECLARATIONS, Process, plan
from c4_bringup.restarts import RESPAWN_ARGUMENTS, RestartPolicy, exit_error
from c4_core.errors import InputError
from c4_io.program import ChildCrashError, ExitStatus
from launch import Action, LaunchContext, LaunchDescription

# Where launch_ros keeps a scope's pushed namespace, parameters and remappings.
PUSHED_NAMESPACE, GLOBAL_PARAMETERS, REMAPPINGS = "ros_namespace", "global_params", "ros_remaps"


@dataclass
class Include:
    """The action that includes this file."""

    passed: set[str]  # the names of its arguments
    outer_scope: dict[str, Any]  # the launch configurations before it set them


class RestartingNode:
    """One node executable, which is restarted when it exits.

    launch's own `respawn` would repeat `autostart`, and the robot would set off unasked. A restart
    runs outside the including file's groups, so all that it needs of them is kept here.
    """

    def __init__(
        self,
        process: Process,
        remappings: Sequence[tuple[str, str]],
        environment: Mapping[str, str],
    ) -> None:
        self._process = process
        self._remappings = list(remappings)
        self._environment = dict(environment) | process.environment
        self._policy = RestartPolicy(process.executable)
        self._starts_at = 0.0

    def start(self, *extra_arguments: str, delay_s: float = 0.0) -> Action:
        """The action that runs the process once."""
        self._starts_at = time.monotonic() + delay_s
        node = Node(
            package="c4_bringup",
            executable=self._process.executable,
            exec_name=self._process.executable,
            arguments=[*self._process.arguments, *extra_arguments],
            remappings=self._remappings,
            env=self._environment,
            prefix=shlex.quote(sys.executable),  # the Python that has just imported the package
            output="screen",
            on_exit=self._on_exit,
        )
        action = _outside_ros_scope(node)
        return TimerAction(period=delay_s, actions=[action]) if delay_s else action

    def _on_exit(self, event: ProcessExited, context: LaunchContext) -> list[Action]:
        if context.is_shutdown:
            return []
        name, status = self._process.executable, event.returncode
        if self._process.is_source:
            if status == ExitStatus.SUCCESS:
                return [Shutdown(reason=f"{name} has ended")]
            return [_fail(exit_error(name, status))]
        try:
            delay_s = self._policy.restart_delay_s(status, time.monotonic() - self._starts_at)
        except (InputError, ChildCrashError) as error:
            return [_fail(error)]
        return [self.start(*RESPAWN_ARGUMENTS, delay_s=delay_s)]


def _outside_ros_scope(node: Node) -> Action:
    """Run a node without the namespace, parameters and remappings that launch_ros would add."""
    names = PUSHED_NAMESPACE, GLOBAL_PARAMETERS, REMAPPINGS
    return GroupAction([*map(UnsetLaunchConfiguration, names), node])


def _fail(error: Exception) -> Action:
    """The action that ends the launch with a non-zero status, which only an exception does.

    It raises from a timer: an exception among a file's actions makes launch forget the processes
    that the earlier actions started, and leave them running.
    """

    def raise_error(_: LaunchContext) -> None:
        raise error

    return TimerAction(period=0.0, actions=[OpaqueFunction(function=raise_error)])


def _find_include() -> Include | None:
    """The action that is loading this file, if it is on the call stack.

    launch has no interface for this: it copies an include's arguments into the shared scope, just
    after it has loaded the file.
    """
    frame = inspect.currentframe()
    while frame is not None:
        action, context = frame.f_locals.get("self"), frame.f_locals.get("context")
        if isinstance(action, IncludeLaunchDescription) and isinstance(context, LaunchContext):
            passed = {
                perform_substitutions(context, normalize_to_list_of_substitutions(name))
                for name, _ in action.launch_arguments
            }
            return Include(passed, dict(context.launch_configurations))
        frame = frame.f_back
    return None


def _typed_arguments(context: LaunchContext) -> dict[str, str]:
    return assignments(word for word in context.argv if ":=" in word)


def _take_included_arguments(context: LaunchContext, include: Include | None) -> dict[str, Any]:
    """Choose our arguments from the scope, and keep the include's `c4_` ones from later files."""
    configurations = context.launch_configurations
    if include is None:
        # Any `c4_` argument may be this include's, so the one that starts a robot is not left.
        outer_scope = dict(configurations)
        outer_scope.pop(f"{C4_PREFIX}autostart", None)
        include = Include(set(), outer_scope | _typed_arguments(context))
    scope = Scope(
        dict(configurations),
        include.passed,
        configurations.get(PUSHED_NAMESPACE, ""),
        configurations.get(GLOBAL_PARAMETERS, ()),
    )
    for name in scope.arguments:
        if name.startswith(C4_PREFIX) and name in include.outer_scope:
            configurations[name] = include.outer_scope[name]
        elif name.startswith(C4_PREFIX):
            del configurations[name]

    resolution, logger = resolve(scope), get_logger("c4")
    if resolution.inherited:
        words = [f"{name}:={value}" for name, value in resolution.inherited.items()]
        logger.info(f"inherited {' '.join(words)}")
    for warning in resolution.warnings:
        logger.warning(warning)
    return resolution.arguments


def _start_nodes(context: LaunchContext, include: Include | None) -> list[Action]:
    """The actions that start every process, or the one that fails the launch."""
    try:
        if is_run_directly(sys.argv, Path(__file__)):
            launch_plan = plan(_typed_arguments(context))
        else:
            launch_plan = plan(_take_included_arguments(context, include))
    except (InputError, OSError) as error:
        return [_fail(error)]
    remappings = []
    if not launch_plan.has_source:  # a remapping could lead simulated commands to a real base
        remappings = context.launch_configurations.get(REMAPPINGS, [])
    actions = [
        RestartingNode(process, remappings, context.environment).start()
        for process in launch_plan.processes
    ]
    if launch_plan.rviz_arguments:
        arguments = launch_plan.rviz_arguments
        rviz = Node(package="rviz2", executable="rviz2", arguments=arguments, remappings=remappings)
        actions.append(_outside_ros_scope(rviz))
    return actions


def _declarations() -> Action:
    """The action that lists our arguments for `--show-args`.

    It is a group, so that the empty defaults do not stay in the scope and hide a later file's.
    """
    descriptions = {
        name: f"{declaration.meaning} [{declaration.default}]"
        for name, declaration in DECLARATIONS.items()
    }
    descriptions[f"{C4_PREFIX}autostart"] = (
        f"An include obeys this, and not `autostart`. Any argument may start with `{C4_PREFIX}`."
    )
    return GroupAction(
        [
            DeclareLaunchArgument(name, default_value="", description=description)
            for name, description in descriptions.items()
        ]
    )


def generate_launch_description() -> LaunchDescription:
    """The description that launch asks every Python launch file for."""
    include = _find_include()

    def start(context: LaunchContext) -> list[Action]:
        # Several includes may share one loaded description, and `include` is the first of them.
        nonlocal include
        actions = _start_nodes(context, include)
        include = None
        return actions

    return LaunchDescription([_declarations(), OpaqueFunction(function=start)])
