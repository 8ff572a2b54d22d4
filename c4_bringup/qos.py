"""Parses ROS's `qos_overrides.<topic>.<publisher|subscription>.<policy>` parameters."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from c4_core.errors import InputError
from c4_core.settings import Declaration

_PREFIX = "qos_overrides"
_MAX_DEPTH = 1000
_POLICIES = {
    "reliability": Declaration(
        default="", meaning="", unit="", limits=None, choices=("reliable", "best_effort")
    ),
    "durability": Declaration(
        default="", meaning="", unit="", limits=None, choices=("volatile", "transient_local")
    ),
    "depth": Declaration(default=1, meaning="", unit="", limits=(1, _MAX_DEPTH), choices=()),
}
_NAME = re.compile(rf"{_PREFIX}\.(/\w+)+\.(publisher|subscription)\.({'|'.join(_POLICIES)})")


def is_qos_override(name: object) -> bool:
    """Whether a parameter's name is meant as a QoS override. YAML keys need not be text."""
    return str(name).startswith(_PREFIX)


def split_qos(values: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Split values into ordinary settings and checked QoS overrides, which a file may nest."""
    settings = {name: value for name, value in values.items() if not is_qos_override(name)}
    nested = {name: value for name, value in values.items() if is_qos_override(name)}
    overrides = {}
    for name, value in _flatten(nested):
        if not _NAME.fullmatch(name):
            form = f"{_PREFIX}./TOPIC.publisher|subscription.{'|'.join(_POLICIES)}"
            raise InputError(f"{name} must have the form {form}")
        policy = name.rpartition(".")[2]
        overrides[name] = _POLICIES[policy].check(name, value)
    return settings, overrides


def overrides_for(overrides: Mapping[str, Any], topic: str, endpoint: str) -> dict[str, Any]:
    """The overridden policies of a topic's "publisher" or "subscription", by policy name."""
    names = {policy: f"{_PREFIX}.{topic}.{endpoint}.{policy}" for policy in _POLICIES}
    return {policy: overrides[name] for policy, name in names.items() if name in overrides}


def _flatten(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The values of nested mappings, under dotted names."""
    for name, value in tree.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value
