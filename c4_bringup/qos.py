"""ROS's `qos_overrides.<topic>.<publisher|subscription>.<policy>` parameters."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from c4_core.errors import InputError
from c4_core.settings import Declaration

PREFIX = "qos_overrides"
POLICIES = {
    "reliability": Declaration("", "", "", None, ("reliable", "best_effort")),
    "durability": Declaration("", "", "", None, ("volatile", "transient_local")),
    "depth": Declaration(1, "", "", (1, 1000), ()),
}
_NAME = re.compile(rf"{PREFIX}\.(/\w+)+\.(publisher|subscription)\.({'|'.join(POLICIES)})")


def split_qos(values: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The other values, and the checked overrides. A parameter file may nest those."""
    overrides = {}
    for name, value in _flat({n: v for n, v in values.items() if str(n).startswith(PREFIX)}):
        if not _NAME.fullmatch(name):
            form = f"{PREFIX}./TOPIC.publisher|subscription.{'|'.join(POLICIES)}"
            raise InputError(f"{name} must have the form {form}")
        overrides[name] = POLICIES[name.rpartition(".")[2]].check(name, value)
    return {n: v for n, v in values.items() if not str(n).startswith(PREFIX)}, overrides


def overrides_for(overrides: Mapping[str, Any], topic: str, side: str) -> dict[str, Any]:
    names = {policy: f"{PREFIX}.{topic}.{side}.{policy}" for policy in POLICIES}
    return {policy: overrides[name] for policy, name in names.items() if name in overrides}


def _flat(tree: Mapping[str, Any], stem: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in tree.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{stem}{name}.")
        else:
            yield f"{stem}{name}", value
