"""Finds the topic of each input in a bag or a ROS graph, by message type and naming convention."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from c4_core.errors import InputError
from c4_io.messages.cameras import CameraSettings
from c4_io.messages.frames import frame_of
from c4_io.messages.images import encoding_of
from c4_io.messages.names import (
    base_topic,
    belongs_to_another_robot,
    camera_namespace,
    is_named_registered,
    name_tokens,
    namespace_of,
)
from c4_io.messages.roles import DEPTH_ROLES, INFO_OF, NONE, TYPES_OF

_INFRARED_TOKENS = {"ir", "infra", "infra1", "infra2", "thermal"}
_TF_ROLES = "tf", "tf_static"
_IMAGE_ROLE_OF = {info_role: image_role for image_role, info_role in INFO_OF.items()}
# image_proc's versions of one image, best first.
_VERSIONS = "image_rect_color", "image_color", "image_rect", "image_raw", "image", "image_mono"


def find_topics(
    types: Mapping[str, str], sample: Callable[[str], Any], values: Mapping[str, Any]
) -> tuple[CameraSettings, dict[str, str]]:
    """Return the camera's settings, with its kind filled in, and the topic of each role.

    `types` gives each topic's message type, and `sample` its first message or None. `values` are
    the user's settings.
    """
    selector = _TopicSelector(types, cache(sample), values)
    settings = CameraSettings.pick(values)
    selector.select("image")
    if "camera" not in values:
        settings = replace(settings, camera=selector.infer_camera_kind())
    for role in settings.roles():
        if role != "image":
            # A camera without depth can do without a calibration.
            selector.select(role, required=settings.has_depth)
    selector.select("odom", required=False)
    selector.select("scan", required=False)
    if values.get("pan"):
        selector.select("joint_states")
    for role in _TF_ROLES:
        selector.select(role, required=False)
    return settings, selector.selected


class _TopicSelector:
    """Selects a topic for one role after another. The image is first, and guides the rest."""

    def __init__(
        self, types: Mapping[str, str], sample: Callable[[str], Any], values: Mapping[str, Any]
    ) -> None:
        self._types, self._sample, self._values = types, sample, values
        self._namespace = values.get("namespace", "").strip("/")
        self.selected: dict[str, str] = {}  # the topic of each role

    def infer_camera_kind(self) -> str:
        """Return the kind whose depth topic the user named, or else the first that has one."""
        role_of = {kind: DEPTH_ROLES[kind][0] for kind in ("rgbd", "disparity", "stereo")}
        for kind, role in role_of.items():
            if self._values.get(f"{role}_topic", NONE) != NONE:
                return kind
        if not name_tokens(self._image) & {"left", "infra1"}:
            del role_of["stereo"]  # a camera that merely faces right is not half of a pair
        for kind, role in role_of.items():
            if f"{role}_topic" not in self._values and self._candidates(role):
                return kind
        return "mono"

    def select(self, role: str, required: bool = True) -> None:
        """Select the topic that the user named, or else the only one that fits the role."""
        name = self._values.get(f"{role}_topic")
        if name == NONE and not required:
            return
        if name and name != NONE:
            self.selected[role] = self._resolve(role, name)
            return
        candidates = self._candidates(role)
        if len(candidates) > 1:
            remedy = "record only" if role in _TF_ROLES else f"pass {role}_topic:="
            listed = ", ".join(candidates)
            raise InputError(f"several topics could be {role}: {remedy} one of {listed}")
        if candidates:
            self.selected[role] = candidates[0]
        elif required:
            raise self._missing(role, f"there is no {role.replace('_', ' ')} topic")

    @property
    def _image(self) -> str:
        """The image's topic, which is empty until it has been selected."""
        return self.selected.get("image", "")

    def _resolve(self, role: str, name: str) -> str:
        """Find the topic that the user named: in the namespace, or else at the root."""
        for topic in f"/{self._namespace}/{name}", f"/{name.strip('/')}":
            if topic in self._topics_of_type(role):
                return topic
        raise self._missing(role, f"{role}_topic: there is no {name} of a fitting type")

    def _missing(self, role: str, problem: str) -> InputError:
        if role == "camera_info":
            problem += " (calibration:= takes a file)"
        return InputError(f"{problem}; it has {', '.join(sorted(self._types)) or 'none'}")

    def _topics_of_type(self, role: str) -> list[str]:
        return [topic for topic in sorted(self._types) if self._types[topic] in TYPES_OF[role]]

    def _candidates(self, role: str) -> list[str]:
        """List the topics that fit a role equally well."""
        topics = self._topics_of_type(role)
        topics = [topic for topic in topics if not belongs_to_another_robot(topic, self._image)]
        if role in _IMAGE_ROLE_OF:
            return self._best_camera_infos(topics, self.selected[_IMAGE_ROLE_OF[role]])
        if role == "image":
            topics = self._best_images(self._readable_images(topics, depth=False))
        elif role == "right_image":
            topics = self._best_right_images(self._readable_images(topics, depth=False))
        elif role == "depth":
            topics = self._best_depths(self._readable_images(topics, depth=True))
        elif role != "disparity":
            return self._best_robot_topics(topics, role)
        return _best_versions(_closest(topics, self._image))

    def _readable_images(self, topics: list[str], depth: bool) -> list[str]:
        """Keep the depth images, or the others, that have a message and are not C4's own."""
        topics = [t for t in topics if self._sample(t) and t != self._image and "/c4/" not in t]
        topics = [t for t in topics if self._is_depth(t) == depth]
        return _prefer(topics, lambda t: not t.endswith("/zstd"))

    def _best_images(self, topics: list[str]) -> list[str]:
        """Prefer the user's namespace, then the preset's names, then a colour stream."""
        topics = _prefer(topics, lambda t: t.startswith(f"/{self._namespace}/"))
        for name in CameraSettings.pick(self._values).preset_topics("image"):
            topics = [t for t in topics if base_topic(t).endswith(f"/{name}")] or topics
        topics = _prefer(topics, lambda t: not name_tokens(t) & {"right", "confidence"})
        topics = _prefer(topics, lambda t: not name_tokens(t) & _INFRARED_TOKENS)
        if not any(self._sample(t) and self._is_depth(t) for t in self._topics_of_type("depth")):
            return topics
        # Depth is registered to a camera's colour stream, and not to its stereo pair.
        with_colour = {camera_namespace(t) for t in topics if {"rgb", "color"} & set(t.split("/"))}
        of_pairs = {t for t in topics if name_tokens(t) & {"left", "stereo"}}
        return [t for t in topics if not (t in of_pairs and camera_namespace(t) in with_colour)]

    def _best_right_images(self, topics: list[str]) -> list[str]:
        """Keep the right images, and prefer the one that is named like the left image."""
        topics = [t for t in topics if name_tokens(t) & {"right", "infra2"}]
        topics = [t for t in topics if "infra2" not in t or "infra1" in self._image]
        counterpart = self._image.replace("left", "right").replace("infra1", "infra2")
        return _prefer(topics, lambda t: t == counterpart)

    def _best_depths(self, topics: list[str]) -> list[str]:
        """Prefer depth from the image's camera, registered to it and not compressed as colour."""
        topics = _closest(topics, camera_namespace(self._image))
        topics = _prefer(topics, lambda t: self._share_frame(t, self._image))
        topics = _prefer(topics, is_named_registered)
        return _prefer(topics, lambda t: not t.endswith("/compressed"))

    def _best_camera_infos(self, topics: list[str], image: str) -> list[str]:
        """Keep those in the image's namespace or frame. Another lens's gives wrong bearings."""
        beside = [t for t in topics if namespace_of(t) == namespace_of(image)]
        topics = beside or [t for t in topics if self._share_frame(t, image)]
        return _closest(_prefer(topics, lambda t: t.endswith("/camera_info")), image)

    def _best_robot_topics(self, topics: list[str], role: str) -> list[str]:
        """Prefer topics that are named after the role, in a namespace above the image."""
        named = [t for t in topics if t.endswith(f"/{role}")]
        if named or role in _TF_ROLES:  # TF's two topics can be told apart only by name
            topics = named
        topics = _prefer(topics, lambda t: self._image.startswith(f"{namespace_of(t)}/"))
        return _closest(topics, self._image)

    def _share_frame(self, topic: str, other: str) -> bool:
        first, second = self._sample(topic), self._sample(other)
        return bool(first and second) and frame_of(first) == frame_of(second)

    def _is_depth(self, topic: str) -> bool:
        """Tell depth from other images, by encoding and by name."""
        encoding, tokens = encoding_of(self._sample(topic)), name_tokens(topic)
        mentions_depth = bool(tokens & {"depth", "compresseddepth"})
        is_infrared = bool(tokens & _INFRARED_TOKENS)
        if encoding in ("16uc1", "32fc1", "64fc1"):
            return mentions_depth or not (is_infrared or "confidence" in tokens)
        if encoding == "mono16" and mentions_depth and not is_infrared:
            return True
        # Gazebo's `depth_camera` sends colour too, so a name alone counts only as a whole part.
        parts = topic.split("/")
        return any(re.fullmatch(r"(aligned_)?depth(_to_\w+|_image)?", part) for part in parts)


def _prefer(topics: list[str], condition: Callable[[str], bool]) -> list[str]:
    """Keep the topics that meet the condition, or all of them if none does."""
    return [topic for topic in topics if condition(topic)] or topics


def _best_versions(topics: list[str]) -> list[str]:
    """Keep one of the raw, rectified and compressed versions of each image."""

    def version(topic: str) -> str:
        return base_topic(topic).rpartition("/")[2]

    def rank(topic: str) -> tuple[int, bool]:
        is_compressed = topic != base_topic(topic)
        return _VERSIONS.index(version(topic)) if version(topic) in _VERSIONS else 0, is_compressed

    best: dict[str, str] = {}
    for topic in sorted(topics, key=rank):
        image = namespace_of(topic) if version(topic) in _VERSIONS else base_topic(topic)
        best.setdefault(image, topic)
    return sorted(best.values())


def _closest(topics: list[str], reference: str) -> list[str]:
    """Keep the topics that share the longest namespace with `reference`."""

    def shared_parts(topic: str) -> int:
        pairs = list(zip(topic.split("/"), reference.split("/"), strict=False))
        return next((index for index, (a, b) in enumerate(pairs) if a != b), len(pairs))

    longest = max(map(shared_parts, topics), default=0)
    return [topic for topic in topics if shared_parts(topic) == longest]
