"""Parses topic names by the conventions of camera drivers."""

import re

REPLAY_NAMESPACE = "c4_replay"  # of all output from recorded input, so that it drives no robot
_STREAM_PREFIXES = "rgb|color|left|right|stereo|infra|image|aligned|depth"


def name_tokens(topic: str) -> set[str]:
    """Split a name at slashes and underscores, in lower case."""
    return set(re.split(r"[/_]", topic.lower()))


def base_topic(topic: str) -> str:
    """Strip image_transport's suffix: `/a/image/compressed` gives `/a/image`."""
    return re.sub(r"/(compressed|compressedDepth|zstd)$", "", topic)


def namespace_of(topic: str) -> str:
    """Return the base topic's namespace: `/a/color/image/compressed` gives `/a/color`."""
    return base_topic(topic).rpartition("/")[0]


def camera_namespace(topic: str) -> str:
    """Return the namespace above all of a camera's streams: `/a/color/image` gives `/a`."""
    return re.split(rf"/(?:{_STREAM_PREFIXES})[^/]*(?=/|$)", topic)[0]


def is_named_registered(topic: str) -> bool:
    """Tell whether a depth topic's name says that it is registered to some image."""
    return bool(name_tokens(topic) & {"aligned", "registered"})


def is_registered_to(depth_topic: str, image_topic: str) -> bool:
    """Tell whether a depth topic's name says that it is registered to this image."""
    if camera_namespace(depth_topic) != camera_namespace(image_topic):
        return False
    target = re.search(r"_to_([a-z0-9]+)", depth_topic)  # as in `aligned_depth_to_color`
    if target and target[1] not in name_tokens(image_topic):
        return False
    return is_named_registered(depth_topic)


def belongs_to_another_robot(topic: str, image_topic: str) -> bool:
    """Tell whether two namespaces first differ only in a number, as /robot1 and /robot2 do."""
    for part, image_part in zip(topic.split("/")[:-1], image_topic.split("/"), strict=False):
        if part != image_part:
            return re.sub(r"\d+", "", part) == re.sub(r"\d+", "", image_part)
    return False
