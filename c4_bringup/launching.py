"""Turns launch arguments into the processes that `follow.launch.py` and `c4 follow` start."""

import json
import re
import shutil
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from typing import Any

from c4_bringup import embedded
from c4_bringup.arguments import read_settings
from c4_bringup.params_file import NODES
from c4_bringup.settings import (
    NODE_SETTINGS,
    RECORDING_DEFAULTS,
    SIM_NAMESPACE,
    LaunchSettings,
    TopicSettings,
)
from c4_core.errors import InputError
from c4_core.settings import Settings, refuse_unknown
from c4_detector import Detector
from c4_io.messages.calibration import read_calibration
from c4_io.messages.cameras import CameraSettings
from c4_io.messages.names import REPLAY_NAMESPACE

GROUPS: tuple[type[Settings], ...] = (LaunchSettings, *NODE_SETTINGS)
DECLARATIONS = {
    name: declaration for group in GROUPS for name, declaration in group.declarations().items()
}
NODE_PARAMETERS = (
    "use_sim_time",
    *(name for group in NODE_SETTINGS for name in group.declarations()),
)
_ROS_NAME = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)
_MAX_NAME_LENGTH = 120  # a namespace and a topic together must fit DDS's 255 characters
# What a ROS 1 bag's topic may have and ROS 2 forbids: a leading digit, or punctuation.
_ILLEGAL_IN_ROS2 = re.compile(r"(?<=/)(?=\d)|[^\w/]", re.ASCII)


@dataclass
class Process:
    """One node executable, and how to run it."""

    executable: str
    arguments: list[str]
    environment: dict[str, str] = field(default_factory=dict)  # added to ours
    is_source: bool = False  # the simulator or the bag player: when it ends, everything ends


@dataclass
class LaunchPlan:
    """Everything that one launch starts."""

    processes: list[Process]  # a source comes first
    rviz_arguments: list[str]  # empty if RViz is not wanted

    @property
    def has_source(self) -> bool:
        return self.processes[0].is_source


@dataclass
class _Source:
    """A process that stands in for the robot, and the settings that suit what it publishes."""

    executable: str
    namespace: str
    parameters: dict[str, Any]
    node_settings: dict[str, Any]


def plan(arguments: Mapping[str, Any]) -> LaunchPlan:
    """Check every argument and the files that they name, and list the processes to start."""
    values, qos_overrides = read_settings(arguments, GROUPS)
    launch = LaunchSettings.pick(values)
    namespace = launch.namespace.strip("/")
    _check_names(values, namespace)
    _check_files(values)
    processes = []
    if launch.sim or launch.bag:
        source = _simulator(launch, values) if launch.sim else _bag_player(launch.bag, values)
        # A robot's own topic names must not lead these commands to its base.
        topic_settings = TopicSettings.declarations()
        values = {name: value for name, value in values.items() if name not in topic_settings}
        values |= source.node_settings
        remappings = _namespace_arguments(f"{namespace}/{source.namespace}".strip("/"))
        remappings += ["-r", "/tf:=tf", "-r", "/tf_static:=tf_static"]
        source_arguments = remappings + _parameter_arguments(source.parameters)
        processes.append(Process(source.executable, source_arguments, is_source=True))
    else:
        remappings = _namespace_arguments(namespace)

    parameters = {name: values[name] for name in NODE_PARAMETERS if name in values}
    node_arguments = remappings + _parameter_arguments(parameters | qos_overrides)
    environment = embedded.environment(launch.profile)
    for executable in _executables(launch, values):
        processes.append(Process(executable, node_arguments, environment))

    rviz_arguments = []
    if launch.rviz:
        rviz_arguments = ["-d", str(resources.files("c4_config") / "follow.rviz"), *remappings]
        rviz_arguments += _parameter_arguments({"use_sim_time": launch.use_sim_time})
    return LaunchPlan(processes, rviz_arguments)


def _check_names(values: Mapping[str, Any], namespace: str) -> None:
    """Refuse a topic or a namespace that is not a valid ROS name."""
    ros_names = {setting: values.get(setting) for setting in TopicSettings.declarations()}
    ros_names["namespace"] = namespace
    for setting, name in ros_names.items():
        if name and (not _ROS_NAME.fullmatch(name) or len(name) > _MAX_NAME_LENGTH):
            raise InputError(
                f"{setting} must be a ROS name (up to {_MAX_NAME_LENGTH} letters, digits, _ and /),"
                f" not {name!r}"
            )


def _check_files(values: Mapping[str, Any]) -> None:
    """Refuse a model or a calibration that does not load, or RViz where it is missing."""
    if "model" in values:
        Detector.load(values["model"])
    for path in CameraSettings.pick(values).files.values():
        read_calibration(path)
    if values.get("rviz") and not shutil.which("rviz2"):
        raise InputError("rviz:=true needs rviz2, which is not installed")


def _executables(launch: LaunchSettings, values: Mapping[str, Any]) -> list[str]:
    """The executables that run the pipeline's stages on this machine."""
    executable_by_name = {node.removeprefix("c4_"): node for node in NODES}
    wanted = [word.strip().removeprefix("c4_") for word in launch.nodes.split(",") if word.strip()]
    refuse_unknown(wanted, list(executable_by_name), "node")
    if wanted:
        return [executable for name, executable in executable_by_name.items() if name in wanted]
    if launch.composed:
        return ["c4_composed"]
    if CameraSettings.pick(values).has_depth:
        return list(NODES)
    return [node for node in NODES if node != "c4_stereo"]


def _simulator(launch: LaunchSettings, values: Mapping[str, Any]) -> _Source:
    """The source for `sim:=true`."""
    if launch.bag:
        raise InputError("give sim:=true or bag:=, not both")
    camera = CameraSettings.pick(values)
    if camera.kind not in ("rgbd", "mono") or camera.files or launch.use_sim_time:
        raise InputError("sim:=true has an RGB-D camera of its own, and no /clock")
    node_settings = {
        "camera": camera.kind,
        "autostart": values.get("autostart", True),
        "cmd_vel_type": "twist",
    }
    return _Source("c4_sim", SIM_NAMESPACE, {}, node_settings)


def _bag_player(path: str, values: Mapping[str, Any]) -> _Source:
    """The source for `bag:=`."""
    # Only bags need rosbags, which a robot may lack.
    from c4_io.bags.bag import Bag
    from c4_io.messages.topics import find_topics

    with ExitStack() as cleanup:
        bag = Bag(Path(path).expanduser(), cleanup)
        camera, topics = find_topics(bag.types, bag.sample, values)
    if "camera_info" not in topics and not camera.calibration:
        raise InputError(f"{path} has no CameraInfo: give a file as calibration:=")
    node_settings = {name: values.get(name, value) for name, value in RECORDING_DEFAULTS.items()}
    node_settings |= {"camera": camera.camera, "use_sim_time": False}
    routes = {}  # for each role, the recorded topic and the one that it is played on
    for role, recorded in topics.items():
        if role.startswith("tf"):
            played = role
        else:
            # The recorded name is kept, since it says whether images are rectified or registered.
            played = "bag" + _ILLEGAL_IN_ROS2.sub("_", recorded)
            node_settings[f"{role}_topic"] = played
        routes[role] = [recorded, played]
    parameters = {"bag": path, "routes": json.dumps(routes)}
    return _Source("c4_bag", REPLAY_NAMESPACE, parameters, node_settings)


def _namespace_arguments(namespace: str) -> list[str]:
    """The start of a node's ROS arguments, which puts it in a namespace."""
    if not namespace:
        return ["--ros-args"]
    return ["--ros-args", "-r", f"__ns:=/{namespace}"]


def _parameter_arguments(parameters: Mapping[str, Any]) -> list[str]:
    """The `-p name:=value` arguments. ROS parses each value as YAML, so text is quoted."""
    arguments = []
    for name, value in parameters.items():
        arguments += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    return arguments
