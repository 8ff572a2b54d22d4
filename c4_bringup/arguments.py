"""Settings as users give them: `name:=value` words and a ROS parameter file."""

from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Any

from c4_bringup.qos import split_qos
from c4_core.errors import InputError
from c4_core.settings import Settings, check_values, read_yaml

NODES = "c4_stereo", "c4_detector", "c4_tracker", "c4_follower"
_PARAMETERS = "ros__parameters"


def assignments(words: Iterable[str]) -> dict[str, str]:
    values = {}
    for word in words:
        name, separator, value = word.partition(":=")
        if not separator:
            raise InputError(f"expected name:=value, not {word!r}")
        values[name] = value
    return values


def read_settings(
    given: Mapping[str, Any], groups: Iterable[type[Settings]]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The checked settings of `given` and of its `params_file`, and their QoS overrides."""
    values, overrides = split_qos(with_params_file(given))
    return check_values(values, groups), overrides


def with_params_file(given: Mapping[str, Any]) -> dict[str, Any]:
    """Replace `params_file` by the settings in it. Those in `given` win."""
    values = dict(given)
    path = values.pop("params_file", "")
    if not path:
        return values
    try:
        sections = _for_namespace(list(_sections(read_yaml(path), "")), values.get("namespace"))
    except _Misplaced as error:
        raise InputError(f"{path} {error}") from None
    found: dict[str, Any] = {}
    for node, settings in sections:
        for name, value in settings.items():
            if found.setdefault(name, value) != value:
                raise InputError(f"{path} gives {name} a second value under {node}")
    if not sections:
        raise InputError(f"{path} has no `{_PARAMETERS}` for `/**` or {', '.join(NODES)} here")
    return found | values


class _Misplaced(Exception):
    pass


def _sections(tree: dict[str, Any], path: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """The parameters of our nodes, by their full names. Other nodes may share the file."""
    node = path.rpartition("/")[2]
    ours = node in (*NODES, "*", "**")
    for key, branch in tree.items():
        if key != _PARAMETERS and isinstance(branch, dict):
            yield from _sections(branch, f"{path}/{str(key).strip('/')}")
        elif key != _PARAMETERS and (ours or not path) and branch is not None:
            raise _Misplaced(f"has {key} outside `{_PARAMETERS}`, where it would do nothing")
        elif key == _PARAMETERS and ours:
            if not isinstance(branch, dict | None):
                raise _Misplaced(f"must hold `name: value` lines under {path}")
            yield path, branch or {}
        elif key == _PARAMETERS and (nearest := get_close_matches(node, NODES, 1, 0.85)):
            raise _Misplaced(f"names the node {node}; did you mean {nearest[0]}?")


def _for_namespace(
    sections: list[tuple[str, dict[str, Any]]], namespace: str | None
) -> list[tuple[str, dict[str, Any]]]:
    """A section that names no namespace holds in all."""
    places = {path: path.rpartition("/")[0].replace("/**", "") for path, _ in sections}
    named = {place for place in places.values() if place.strip("/*")}
    namespace = namespace or next((s["namespace"] for _, s in sections if "namespace" in s), "")
    if not namespace and len(named) > 1:
        raise _Misplaced(f"has settings for {' and '.join(sorted(named))}: give namespace:=")
    here = f"/{str(namespace).strip('/')}"
    return [
        (path, settings)
        for path, settings in sections
        if not (namespace and places[path] in named) or fnmatchcase(here, places[path])
    ]
