"""rosbags' classes for the common messages, whose layout is the same in every distro."""

from functools import cache, partial
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_typestore

from c4_io.messages.building import Builder

STORE = get_typestore(Stores.ROS2_JAZZY)
_BLANKS = {"string": "", "bool": False, "float32": 0.0, "float64": 0.0}


@cache
def _maker(kind: str) -> Any:
    """rosbags has no defaults for fields."""

    def make(**fields: Any) -> Any:
        for name, (node, detail) in STORE.fielddefs[kind][1]:
            if name not in fields:
                fields[name] = _blank(node, detail)
        return STORE.types[kind](**fields)

    return make


def _blank(node: Nodetype, detail: Any) -> Any:
    if node == Nodetype.NAME:
        return _maker(detail)()
    if node == Nodetype.BASE:
        return _BLANKS.get(detail[0], 0)
    (element, inner), length = detail
    if element == Nodetype.BASE and inner[0] != "string":
        return np.zeros(length * (node == Nodetype.ARRAY), inner[0])
    return []


build = Builder(_maker, partial(np.frombuffer, dtype=np.uint8))
