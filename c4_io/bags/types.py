"""rosbags' classes for the common messages, whose layout is the same in every distro."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_typestore

from c4_io.messages.building import Builder

STORE = get_typestore(Stores.ROS2_JAZZY)
_DEFAULTS = {"string": "", "bool": False, "float32": 0.0, "float64": 0.0}  # integers are 0


@cache
def _constructor_of(message_type: str) -> Callable[..., Any]:
    """Return a constructor that fills in the fields left out, which rosbags' own does not."""
    _, definitions = STORE.fielddefs[message_type]

    def construct(**fields: Any) -> Any:
        for name, (node_type, description) in definitions:
            if name not in fields:
                fields[name] = _default_value(node_type, description)
        return STORE.types[message_type](**fields)

    return construct


def _default_value(node_type: Nodetype, description: Any) -> Any:
    """Return the zero value of a nested message, a primitive, an array or a sequence."""
    if node_type == Nodetype.NAME:
        return _constructor_of(description)()
    if node_type == Nodetype.BASE:
        return _DEFAULTS.get(description[0], 0)
    (element_node_type, element), length = description
    if element_node_type == Nodetype.BASE and element[0] != "string":
        return np.zeros(length if node_type == Nodetype.ARRAY else 0, element[0])
    return []


build = Builder(_constructor_of, partial(np.frombuffer, dtype=np.uint8))
