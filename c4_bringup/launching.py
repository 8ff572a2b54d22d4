"""From launch arguments to processes. `follow.launch.py` and `c4 follow` both start these."""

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
from c4_bringup.arguments import NODES, read_settings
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
RESPAWNED = "--ros-args", "-p", "respawned:=true"
REFUSED = 1  # the status of a node that cannot use its settings, and would fail again
_ILLEGAL = re.compile(r"(?<=/)(?=\d)|[^\w/]", re.ASCII)  # in ROS 2, though ROS 1 allowed it
_ROS_NAME = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)


@dataclass
class Process:
    executable: str
    arguments: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    source: bool = False  # the simulator or the bag, whose end ends all


@dataclass
class LaunchPlan:
    processes: list[Process]  # a source comes first
    rviz_arguments: list[str]  # none if it is not wanted


def plan(arguments: Mapping[str, Any]) -> LaunchPlan:
    """Check every argument, and the files that they name, before anything starts."""
    values, overrides = read_settings(arguments, GROUPS)
    launch = LaunchSettings.pick(values)
    namespace = launch.namespace.strip("/")
    _check(values, namespace)
    source: Process | None = None
    if launch.sim or launch.bag:
        source, fed = _simulator(launch, values) if launch.sim else _player(launch.bag, values)
        # A robot's own topic names must not lead these commands to its base.
        values = {n: v for n, v in values.items() if n not in TopicSettings.declarations()} | fed
        namespace = f"{namespace}/{SIM_NAMESPACE if launch.sim else REPLAY_NAMESPACE}".strip("/")

    place = ["--ros-args", *(["-r", f"__ns:=/{namespace}"] if namespace else [])]
    if source:
        place += ["-r", "/tf:=tf", "-r", "/tf_static:=tf_static"]
        source.arguments = place + source.arguments
    names = ["use_sim_time", *(name for group in NODE_SETTINGS for name in group.declarations())]
    words = place + _parameters({n: values[n] for n in names if n in values} | overrides)
    environment = embedded.environment(launch.profile)
    stages = [Process(name, words, environment) for name in _stages(launch, values)]
    view = ["-d", str(resources.files("c4_config") / "follow.rviz"), *place]
    view += _parameters({"use_sim_time": launch.use_sim_time})
    return LaunchPlan([*filter(None, [source]), *stages], view if launch.rviz else [])


def _check(values: Mapping[str, Any], namespace: str) -> None:
    names = {name: values.get(name) for name in TopicSettings.declarations()}
    for name, value in (names | {"namespace": namespace}).items():
        if value and (not _ROS_NAME.fullmatch(value) or len(value) > 120):
            raise InputError(
                f"{name} must be a ROS name (up to 120 letters, digits, _ and /), not {value!r}"
            )
    if "model" in values:
        Detector.load(values["model"])
    for path in CameraSettings.pick(values).files.values():
        read_calibration(path)
    if values.get("rviz") and not shutil.which("rviz2"):
        raise InputError("rviz:=true needs rviz2, which is not installed")


def _stages(launch: LaunchSettings, values: Mapping[str, Any]) -> list[str]:
    every = NODES[not CameraSettings.pick(values).has_depth :]
    wanted = [word.strip().removeprefix("c4_") for word in launch.nodes.split(",") if word.strip()]
    refuse_unknown(wanted, [name.removeprefix("c4_") for name in NODES], "node")
    if wanted:
        return [name for name in NODES if name.removeprefix("c4_") in wanted]
    return ["c4_composed"] if launch.composed else list(every)


def _simulator(launch: LaunchSettings, values: Mapping[str, Any]) -> tuple[Process, dict[str, Any]]:
    """The source, and the settings that suit what it publishes."""
    if launch.bag:
        raise InputError("give sim:=true or bag:=, not both")
    camera = CameraSettings.pick(values)
    if camera.kind not in ("rgbd", "mono") or camera.files or launch.use_sim_time:
        raise InputError("sim:=true has an RGB-D camera of its own, and no /clock")
    fed = {"camera": camera.kind, "autostart": values.get("autostart", True)}
    return Process("c4_sim", [], source=True), fed | {"cmd_vel_type": "twist"}


def _player(path: str, values: Mapping[str, Any]) -> tuple[Process, dict[str, Any]]:
    from c4_io.bags.bag import Bag
    from c4_io.messages.topics import find_topics

    with ExitStack() as cleanup:
        bag = Bag(Path(path).expanduser(), cleanup)
        camera, topics = find_topics(bag.types, bag.sample, values)
    if "camera_info" not in topics and not camera.calibration:
        raise InputError(f"{path} has no CameraInfo: give a file as calibration:=")
    # The recorded names are kept, since they say whether images are rectified or registered.
    played = {
        role: role if role.startswith("tf") else "bag" + _ILLEGAL.sub("_", topic)
        for role, topic in topics.items()
    }
    fed = {f"{role}_topic": name for role, name in played.items() if not role.startswith("tf")}
    fed |= {name: values.get(name, default) for name, default in RECORDING_DEFAULTS.items()}
    routes = json.dumps({role: [topics[role], played[role]] for role in topics})
    player = Process("c4_bag", _parameters({"bag": path, "routes": routes}), source=True)
    return player, fed | {"camera": camera.camera, "use_sim_time": False}


def _parameters(values: Mapping[str, Any]) -> list[str]:
    pairs = (f"{name}:={json.dumps(value, ensure_ascii=False)}" for name, value in values.items())
    return [word for pair in pairs for word in ("-p", pair)]
