"""Writes `docs/settings.md` and `docs/topics.md` from the declarations that the nodes use."""

import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from c4_bringup.interface import CONTROLS, FIELDS, OUTPUTS, Topic
from c4_bringup.settings import (
    TUNABLE,
    DriveSettings,
    ExternalDetectorSettings,
    LaunchSettings,
    TopicSettings,
)
from c4_core import rows
from c4_core.settings import Settings
from c4_detector.training.recipe import Recipe
from c4_follower.mount import MountSettings
from c4_follower.navigation.controller import ControlSettings
from c4_follower.navigation.safety import SafetySettings
from c4_follower.tracking.tracker import TrackerSettings
from c4_io.messages.cameras import CameraSettings, presets
from c4_io.messages.outputs import CAMERA_CHECK
from c4_io.messages.roles import TF, TYPES_OF
from c4_io.replay.frames import FootageSettings
from c4_pipeline import Reason
from c4_pipeline.people import DetectorSettings
from c4_pipeline.supervisor import SupervisorSettings
from c4_stereo.scene import SceneSettings

SETTINGS = """# Settings

Give any of these as `name:=value`, or in a ROS parameter file like
[config/follow.yaml](../config/follow.yaml). A `name:=value` wins over the file, and a
section for another namespace is left out. Those marked
*live* can be changed while the nodes run: `ros2 param set /c4_follower max_speed 0.5`.
[Topics](topics.md#inputs) lists the `*_topic` settings.

`make reference` writes this page from the code.
"""
SECTIONS: dict[str, tuple[type[Settings], ...]] = {
    "Launch": (LaunchSettings,),
    "Camera (`c4_stereo`)": (CameraSettings, SceneSettings),
    "Mount (`c4_tracker`, `c4_follower`)": (MountSettings,),
    "Detector (`c4_detector`)": (DetectorSettings, ExternalDetectorSettings),
    "Tracker (`c4_tracker`)": (TrackerSettings,),
    "Control (`c4_follower`)": (ControlSettings,),
    "Safety and driving (`c4_follower`)": (SafetySettings, SupervisorSettings, DriveSettings),
    "`c4 replay` only": (FootageSettings,),
    "`c4 train` only": (Recipe,),
}
TOPICS = """# Topics and services

Names other than `/diagnostics` are relative, so `namespace:=` moves them. Clouds, poses, markers
and images are built only while someone subscribes. The camera's topics take their publisher's type
and reliability, and the robot's are best effort. To force a QoS policy,
use ROS's `qos_overrides./TOPIC.publisher|subscription.reliability|durability|depth`, as an
argument or in the parameter file.

`make reference` writes this page from the code.
"""
REASONS = """The follower's diagnostics, `frames.jsonl` and `Result.reason` give one of these with
every [state](safety.md#states). Those from `frame_timeout` on are faults.
"""
CLOUDS = """One point is one row, and every cloud of a frame bears the image's stamp.
`x`, `y` and `z` are the row's place on the floor in the header's frame, for RViz. A cloud that
lacks a field is refused.
One hypothesis of NaN means that there is no ground plane, so the detector searches the whole
frame. No obstacle rows means that depth is blind, or has shown no floor.
"""


def _section(title: str, heads: str, lines: Iterable[Iterable[str]], text: str = "") -> str:
    """A heading and a Markdown table, whose columns are the words of `heads`."""
    columns = heads.split()
    table = [f"| {' | '.join(line)} |" for line in (columns, *lines)]
    table.insert(1, "|---" * len(columns) + "|")
    introduction = [text] if text else []
    return "\n".join([f"## {title}", "", *introduction, *table, ""])


def _types(names: Iterable[str]) -> str:
    return " or ".join(f"`{name.rpartition('/')[2]}`" for name in names)


def settings_page() -> str:
    def lines(groups: Iterable[type[Settings]]) -> Iterable[Iterable[str]]:
        for name, each in (item for group in groups for item in group.declarations().items()):
            default = str(each.default).lower() if each.default != "" else "(empty)"
            label = f"`{name}` *live*" if name in TUNABLE else f"`{name}`"
            yield label, default, each.allowed, each.meaning

    heads = "Name Default Takes Meaning"
    return "\n".join([SETTINGS, *(_section(t, heads, lines(g)) for t, g in SECTIONS.items())])


def topics_page() -> str:
    inputs = [
        (
            f"`{name}`",
            f"`{each.default}`" if each.default else "(empty)",
            _types(kinds),
            each.meaning,
        )
        for name, each in TopicSettings.declarations().items()
        if (kinds := TYPES_OF.get(name.removesuffix("_topic")))
    ]
    inputs.append(
        (
            "",
            "`tf_static`, `tf`",
            _types([TF]),
            "The sensors' poses. If these are not published, the global topics.",
        )
    )
    named = (
        (
            f"`{name}`",
            ", ".join(f"`{n}:={v[0] if isinstance(v, list) else v}`" for n, v in p.items()),
        )
        for name, p in presets().items()
    )

    def ours(topics: Mapping[str, Topic]) -> Iterable[Iterable[str]]:
        for name, (kind, node, meaning) in topics.items():
            yield f"`{name}`", _types(kind.split(" or ")), node, meaning

    clouds = {
        "hypotheses": rows.HYPOTHESIS,
        "detections": rows.DETECTION,
        "tracks": rows.TRACK,
        "obstacles": rows.OBSTACLE,
        "camera_check": CAMERA_CHECK,
    }
    fields = []
    for name in dict.fromkeys(name for kind in clouds.values() for name in kind.names or ()):
        holders = [cloud for cloud, kind in clouds.items() if name in (kind.names or ())]
        kind = clouds[holders[0]][name]
        shape = "".join(f"[{count}]" for count in kind.shape)
        fields.append((f"`{name}`", f"{kind.base}{shape}", ", ".join(holders), FIELDS[name]))
    older = "[config/cameras.yaml](../config/cameras.yaml) also has older drivers' names.\n"
    sections = [
        _section("Inputs", "Setting Default Type Meaning", inputs),
        _section("Presets", "`camera:=` Means", named, older),
        _section("Outputs", "Name Type Node Meaning", ours(OUTPUTS)),
        _section("Controls", "Name Type Node Meaning", ours(CONTROLS)),
        _section("Reason codes", "Code Meaning", ((f"`{r}`", r.meaning) for r in Reason), REASONS),
        _section("Cloud fields", "Field Type In Meaning", fields, CLOUDS),
    ]
    return "\n".join([TOPICS, *sections])


PAGES = {"settings.md": settings_page, "topics.md": topics_page}

if __name__ == "__main__":
    for file, page in PAGES.items():
        Path(sys.argv[1], file).write_text(page(), "utf-8")
