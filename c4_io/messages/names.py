"""What drivers' conventions let a topic's name say."""

import re

REPLAY_NAMESPACE = "c4_replay"  # of all output from recorded input, so that it drives no robot


def words(topic: str) -> set[str]:
    return set(re.split(r"[/_]", topic.lower()))


def stream(topic: str) -> str:
    """Without image_transport's ending."""
    return re.sub(r"/(compressed|compressedDepth|zstd)$", "", topic)


def folder(topic: str) -> str:
    return stream(topic).rpartition("/")[0]


def device(topic: str) -> str:
    """The namespace above a camera's streams."""
    kinds = "rgb|color|left|right|stereo|infra|image|aligned|depth"
    return re.split(rf"/(?:{kinds})[^/]*(?=/|$)", topic)[0]


def says_registered(depth: str, image: str) -> bool:
    """Whether a depth topic is named as registered to that image, and not to another."""
    target = re.search(r"_to_([a-z0-9]+)", depth)
    named_so = words(depth) & {"aligned", "registered"} and device(depth) == device(image)
    return bool(named_so) and (not target or target[1] in words(image))


def other_robots(topic: str, image: str) -> bool:
    """Whether their namespaces differ only in a number, as /robot1 and /robot2 do."""
    for a, b in zip(topic.split("/")[:-1], image.split("/"), strict=False):
        if a != b:
            return re.sub(r"\d+", "", a) == re.sub(r"\d+", "", b)
    return False
