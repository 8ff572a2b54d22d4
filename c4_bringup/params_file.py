"""Reads our settings from a ROS parameter file, which other nodes and robots may share."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Any

from c4_core.errors import InputError
from c4_core.settings import read_yaml

NODES = "c4_stereo", "c4_detector", "c4_tracker", "c4_follower"
_WILDCARDS = "*", "**"
_PARAMETERS = "ros__parameters"
_MISSPELT_NODE_SIMILARITY = 0.85  # as difflib measures it


@dataclass
class Section:
    """The parameters under one node name or wildcard."""

    selector: str  # such as /robot1/c4_follower or /**
    values: dict[str, Any]

    @property
    def names_our_node(self) -> bool:
        return self.selector.rpartition("/")[2] in NODES

    @property
    def namespace(self) -> str:
        """The pattern of the namespaces that it holds in, or "" if it holds in all."""
        pattern = self.selector.rpartition("/")[0].replace("/**", "")
        return pattern if pattern.strip("/*") else ""

    def holds_in(self, namespace: str) -> bool:
        """Whether it applies to the nodes in a namespace."""
        return not self.namespace or fnmatchcase(f"/{namespace.strip('/')}", self.namespace)


@dataclass
class ParamsFile:
    """The sections of a parameter file that apply to our nodes."""

    path: str
    sections: list[Section] = field(default_factory=list)
    stray_keys: list[str] = field(default_factory=list)  # outside any `ros__parameters`

    @classmethod
    def parse(cls, path: str, tree: Mapping[str, Any]) -> "ParamsFile":
        """Find the sections in a file's YAML content."""
        parsed = cls(path)
        for selector, key, value in _leaves(tree, ""):
            node = selector.rpartition("/")[2]
            applies = node in (*NODES, *_WILDCARDS)
            if key != _PARAMETERS:
                if (applies or not selector) and value is not None:
                    parsed.stray_keys.append(key)
            elif applies:
                if not isinstance(value, dict | None):
                    raise InputError(f"{path} must hold `name: value` lines under {selector}")
                parsed.sections.append(Section(selector, value or {}))
            elif nearest := get_close_matches(node, NODES, 1, _MISSPELT_NODE_SIMILARITY):
                raise InputError(f"{path} names the node {node}; did you mean {nearest[0]}?")
        return parsed

    def settings(self, namespace: str) -> dict[str, Any]:
        """The settings for the nodes in a namespace. Raises if any of them would be lost."""
        if self.stray_keys:
            raise InputError(
                f"{self.path} has {self.stray_keys[0]} outside `{_PARAMETERS}`, "
                "where it would do nothing"
            )
        sections = self._sections_in(namespace or self._own_namespace)
        if not sections:
            raise InputError(
                f"{self.path} has no `{_PARAMETERS}` for `/**` or {', '.join(NODES)} here"
            )
        merged: dict[str, Any] = {}
        for section in sections:
            for name, value in section.values.items():
                if merged.setdefault(name, value) != value:
                    raise InputError(
                        f"{self.path} gives {name} a second value under {section.selector}"
                    )
        return merged

    @property
    def _own_namespace(self) -> str:
        """The value of the file's `namespace` setting, or "" if it has none."""
        for section in self.sections:
            if "namespace" in section.values:
                return str(section.values["namespace"] or "")
        return ""

    def _sections_in(self, namespace: str) -> list[Section]:
        """The sections that hold in a namespace. With none given, the file must be for one."""
        if namespace:
            return [section for section in self.sections if section.holds_in(namespace)]
        namespaces = sorted({section.namespace for section in self.sections} - {""})
        if len(namespaces) > 1:
            raise InputError(
                f"{self.path} has settings for {' and '.join(namespaces)}: give namespace:="
            )
        return self.sections


def read_params_file(path: str, namespace: str) -> dict[str, Any]:
    """The settings in a parameter file for the nodes in a namespace, which may be empty."""
    return ParamsFile.parse(path, read_yaml(path)).settings(namespace)


def _leaves(tree: Mapping[str, Any], selector: str) -> Iterator[tuple[str, str, Any]]:
    """Each `ros__parameters` block or plain value, as its selector, its key and its value."""
    for key, value in tree.items():
        if key != _PARAMETERS and isinstance(value, dict):
            yield from _leaves(value, f"{selector}/{str(key).strip('/')}")
        else:
            yield selector, str(key), value
