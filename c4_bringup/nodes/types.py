"""rclpy's message classes by name, so that only the packages in use are imported."""

import array
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from c4_core.errors import InputError
from c4_io.messages.building import Builder


@cache
def message_class(name: str) -> Any:
    module, _, kind = name.rpartition("/")
    try:
        return getattr(import_module(module.replace("/", ".")), kind)
    except ModuleNotFoundError:
        raise InputError(f"{name} needs the ROS package {name.partition('/')[0]}") from None


def is_installed(kind: str) -> bool:
    return find_spec(kind.partition("/")[0]) is not None


build = Builder(message_class, partial(array.array, "B"))
