"""Reads settings as users give them: `name:=value` words, and a ROS parameter file."""

from collections.abc import Iterable, Mapping
from typing import Any

from c4_bringup.params_file import read_params_file
from c4_bringup.qos import split_qos
from c4_core.errors import InputError
from c4_core.settings import Settings, check_values

C4_PREFIX = "c4_"  # `c4_NAME` means `NAME`, and wins over it


def assignments(words: Iterable[str]) -> dict[str, str]:
    """Parse `name:=value` words."""
    values = {}
    for word in words:
        name, separator, value = word.partition(":=")
        if not separator:
            raise InputError(f"expected name:=value, not {word!r}")
        values[name] = value
    return values


def split_prefixed(arguments: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The arguments without the `c4_` prefix, and those with it, under their plain names."""
    plain, prefixed = {}, {}
    for name, value in arguments.items():
        if name.startswith(C4_PREFIX):
            prefixed[name.removeprefix(C4_PREFIX)] = value
        else:
            plain[name] = value
    return plain, prefixed


def read_settings(
    arguments: Mapping[str, Any], groups: Iterable[type[Settings]]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The checked settings of `arguments` and of their `params_file`, and the QoS overrides."""
    values, qos_overrides = split_qos(with_params_file(arguments))
    return check_values(values, groups), qos_overrides


def with_params_file(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Replace `params_file` by the settings in it. `c4_NAME` wins, then `NAME`, then the file."""
    plain, prefixed = split_prefixed(arguments)
    values = plain | prefixed
    path = values.pop("params_file", "")
    if not path:
        return values
    return read_params_file(path, values.get("namespace", "")) | values
