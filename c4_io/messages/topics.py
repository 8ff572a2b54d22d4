"""Which topics of a bag or a graph carry which input, by type and convention."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from c4_core.errors import InputError
from c4_io.messages.cameras import CameraSettings
from c4_io.messages.frames import frame_of
from c4_io.messages.images import encoding_of
from c4_io.messages.names import device, folder, other_robots, stream, words
from c4_io.messages.roles import DEPTH_ROLES, INFO_OF, NONE, TYPES_OF

_INFRARED = {"ir", "infra", "infra1", "infra2", "thermal"}
# image_proc's versions of one picture, best first.
_VERSIONS = "image_rect_color", "image_color", "image_rect", "image_raw", "image", "image_mono"


def find_topics(
    types: Mapping[str, str], sample: Callable[[str], Any], values: Mapping[str, Any]
) -> tuple[CameraSettings, dict[str, str]]:
    """The camera's settings, with its kind filled in, and each role's topic.

    `sample` gives a topic's first message, or None. `values` are the user's settings.
    """
    finder, settings = _Finder(types, cache(sample), values), CameraSettings.pick(values)
    finder.choose("image")
    if "camera" not in values:
        settings = replace(settings, camera=finder.kind())
    for role in settings.roles()[1:]:
        # One camera can do without a calibration.
        finder.choose(role, needed=settings.has_depth)
    finder.choose("odom", needed=False)
    finder.choose("scan", needed=False)
    if values.get("pan"):
        finder.choose("joint_states")
    for role in "tf", "tf_static":
        finder.choose(role, needed=False)
    return settings, finder.chosen


class _Finder:
    def __init__(
        self, types: Mapping[str, str], sample: Callable[[str], Any], values: Mapping[str, Any]
    ) -> None:
        self._types, self._sample, self._values = types, sample, values
        self._namespace = values.get("namespace", "").strip("/")
        self.chosen: dict[str, str] = {}

    def kind(self) -> str:
        kinds = {DEPTH_ROLES[kind][0]: kind for kind in ("rgbd", "disparity", "stereo")}
        named = [role for role in kinds if self._values.get(f"{role}_topic", NONE) != NONE]
        if not words(self.chosen["image"]) & {"left", "infra1"}:
            del kinds["right_image"]  # a camera that merely looks to the right is no second eye
        offered = named or [
            role for role in kinds if self._candidates(role) and f"{role}_topic" not in self._values
        ]
        return kinds.get(offered[0], "stereo") if offered else "mono"

    def choose(self, role: str, needed: bool = True) -> None:
        name = self._values.get(f"{role}_topic")
        if name == NONE and not needed:
            return
        name = None if name == NONE else name
        if name:
            names = f"/{self._namespace}/{name}", f"/{name.strip('/')}"
            best = [each for each in names if each in self._of_type(role)][:1]
            lack = f"{role}_topic: there is no {name} of a fitting type"
        else:
            best, lack = self._candidates(role), f"there is no {role.replace('_', ' ')} topic"
        if len(best) > 1:
            remedy = "record only" if role.startswith("tf") else f"pass {role}_topic:="
            raise InputError(f"several topics could be {role}: {remedy} one of {', '.join(best)}")
        if len(best) == 1:
            self.chosen[role] = best[0]
        elif needed or name:
            remedy = " (calibration:= takes a file)" * (role == "camera_info")
            raise InputError(f"{lack}{remedy}; it has {', '.join(sorted(self._types)) or 'none'}")

    def _of_type(self, role: str) -> list[str]:
        return [topic for topic in sorted(self._types) if self._types[topic] in TYPES_OF[role]]

    def _candidates(self, role: str) -> list[str]:
        topics, image = self._of_type(role), self.chosen.get("image", "")
        topics = [topic for topic in topics if not other_robots(topic, image)]
        if role in ("image", "right_image", "depth"):
            topics = [t for t in topics if self._sample(t) and t != image and "/c4/" not in t]
            topics = [t for t in topics if self._is_depth(t) == (role == "depth")]
            topics = _prefer(topics, lambda t: not t.endswith("/zstd"))
        if role == "image":
            topics = _prefer(topics, lambda t: t.startswith(f"/{self._namespace}/"))
            for name in CameraSettings.pick(self._values).preset_topics("image"):
                topics = _prefer(topics, lambda t, name=name: stream(t).endswith(f"/{name}"))
            topics = _prefer(topics, lambda t: not words(t) & {"right", "confidence"})
            topics = _prefer(topics, lambda t: not words(t) & _INFRARED)
            # A camera's colour stream is the one that depth is registered to, and not its left eye.
            colour = {device(t) for t in topics if {"rgb", "color"} & set(t.split("/"))}
            if any(map(self._is_depth, filter(self._sample, self._of_type("depth")))):
                eyes = {"left", "stereo", "stereo_raw"}
                topics = [t for t in topics if not (eyes & words(t) and device(t) in colour)]
        elif role == "right_image":
            topics = [topic for topic in topics if words(topic) & {"right", "infra2"}]
            topics = [t for t in topics if "infra2" not in t or "infra1" in image]
            twin = image.replace("left", "right").replace("infra1", "infra2")
            topics = _prefer(topics, lambda t: t == twin)
        elif role == "depth":
            topics = _prefer(_closest(topics, device(image)), self._shares_frame(image))
            topics = _prefer(topics, lambda t: bool({"aligned", "registered"} & words(t)))
            topics = _prefer(topics, lambda t: not t.endswith("/compressed"))
        elif role in INFO_OF.values():
            image = self.chosen[role.replace("camera_info", "image")]
            same_frame = self._shares_frame(image)
            beside = [topic for topic in topics if folder(topic) == folder(image)]
            # Another lens's calibration would give wrong bearings.
            topics = beside or [topic for topic in topics if same_frame(topic)]
            return _closest(_prefer(topics, lambda t: t.endswith("/camera_info")), image)
        elif role != "disparity":
            named_so = [topic for topic in topics if topic.endswith(f"/{role}")]
            # TF's two topics can be told apart only by name.
            topics = named_so if role.startswith("tf") else named_so or topics
            return _closest(_prefer(topics, lambda t: image.startswith(f"{folder(t)}/")), image)
        return _best_versions(_closest(topics, image))

    def _shares_frame(self, image: str) -> Callable[[str], bool]:
        def shares(topic: str) -> bool:
            messages = self._sample(topic), self._sample(image)
            return all(messages) and frame_of(messages[0]) == frame_of(messages[1])

        return shares

    def _is_depth(self, topic: str) -> bool:
        encoding, named = encoding_of(self._sample(topic)), words(topic)
        named_so = bool({"depth", "compresseddepth"} & named)
        if encoding in ("16uc1", "32fc1", "64fc1"):
            return named_so or not named & (_INFRARED | {"confidence"})
        # Gazebo's `depth_camera` sends colour too, so a name alone counts only as a whole part.
        whole = any(re.fullmatch(r"(aligned_)?depth(_to_\w+|_image)?", n) for n in topic.split("/"))
        return whole or (named_so and encoding == "mono16" and not named & _INFRARED)


def _prefer(topics: list[str], good: Callable[..., bool]) -> list[str]:
    """Those that are `good`, if any are."""
    return [topic for topic in topics if good(topic)] or topics


def _best_versions(topics: list[str]) -> list[str]:
    """Of the raw, rectified and compressed versions of each picture, one."""

    def rank(topic: str) -> tuple[int, bool]:
        leaf = stream(topic).rpartition("/")[2]
        return _VERSIONS.index(leaf) if leaf in _VERSIONS else 0, topic != stream(topic)

    best: dict[str, str] = {}
    for topic in sorted(topics, key=rank):
        leaf = stream(topic).rpartition("/")[2]
        best.setdefault(folder(topic) if leaf in _VERSIONS else stream(topic), topic)
    return sorted(best.values())


def _closest(topics: list[str], near: str) -> list[str]:
    """Those that share the longest namespace with `near`."""

    def shared(topic: str) -> int:
        pairs = list(zip(topic.split("/"), near.split("/"), strict=False))
        return next((index for index, (a, b) in enumerate(pairs) if a != b), len(pairs))

    most = max(map(shared, topics), default=0)
    return [topic for topic in topics if shared(topic) == most]
