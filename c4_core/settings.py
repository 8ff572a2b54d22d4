"""Declares and checks settings, and reads YAML files.

A setting is a dataclass field. The ROS parameters, the checks of files and the reference page all
come from its declaration.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

import yaml

from c4_core.errors import InputError

Value = TypeVar("Value", bool, int, float, str)
Group = TypeVar("Group", bound="Settings")

_BOOLEANS = {"true": True, "false": False}
_TYPE_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


@dataclass(frozen=True)
class Declaration:
    """What a setting means and which values it takes."""

    default: Any
    meaning: str
    unit: str
    limits: tuple[float, float] | None
    choices: tuple[str, ...]

    @property
    def allowed(self) -> str:
        """The values that it takes, in words."""
        if self.limits:
            return f"{self.limits[0]:g} to {self.limits[1]:g} {self.unit}".strip()
        return ", ".join(self.choices) or _TYPE_NAMES[type(self.default)]

    def check(self, name: str, given: object) -> Any:
        """Return `given`, which may be text from a command line, as the setting's own type."""
        value_type = type(self.default)
        try:
            if value_type is str and not isinstance(given, str | Path):
                raise ValueError
            text = str(given)
            value = _BOOLEANS[text.lower()] if value_type is bool else value_type(text)
        except (KeyError, ValueError):
            raise InputError(f"{name} must be {_TYPE_NAMES[value_type]}, not {given!r}") from None
        if self.limits and not self.limits[0] <= value <= self.limits[1]:
            raise InputError(f"{name} must be {self.allowed}, not {given}")
        if self.choices and value not in self.choices:
            raise InputError(f"{name} must be one of {self.allowed}, not {given!r}")
        return value


def setting(
    default: Value,
    meaning: str,
    unit: str = "",
    limits: tuple[float, float] | None = None,
    choices: tuple[str, ...] = (),
) -> Value:
    """Declare one field of a `Settings` dataclass."""
    declaration = Declaration(default, meaning, unit, limits, choices)
    return field(default=default, metadata={"declaration": declaration})


@dataclass
class Settings:
    """A group of settings, checked when it is made."""

    def __post_init__(self) -> None:
        for name, declaration in self.declarations().items():
            setattr(self, name, declaration.check(name, getattr(self, name)))

    @classmethod
    def declarations(cls) -> dict[str, Declaration]:
        """Return the declaration of each of the group's settings, by name."""
        return {member.name: member.metadata["declaration"] for member in fields(cls)}

    @classmethod
    def pick(cls: type[Group], values: Mapping[str, Any]) -> Group:
        """Build the group from those of `values` that belong to it."""
        return cls(**{name: values[name] for name in cls.declarations() if name in values})


def refuse_unknown(given: Iterable[str], known: list[str], kind: str = "setting") -> None:
    """Raise for a name that is not known, and suggest the nearest. `kind` is what they name."""
    for name in given:
        if name not in known:
            nearest = get_close_matches(str(name), known, n=1)
            hint = f"; did you mean {nearest[0]}?" if nearest else ""
            raise InputError(f"unknown {kind} {name}{hint}")


def check_values(values: Mapping[str, Any], groups: Iterable[type[Settings]]) -> dict[str, Any]:
    """Check every value against the group that declares it, and refuse unknown names."""
    declared: dict[str, Declaration] = {}
    for group in groups:
        declared |= group.declarations()
    refuse_unknown(values, list(declared))
    return {name: declared[name].check(name, value) for name, value in values.items()}


class _UniqueKeyLoader(yaml.SafeLoader):
    """A YAML loader that refuses a repeated key, where PyYAML's would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        keys = [str(key.value) for key, _ in node.value]
        if repeated := [key for key, count in Counter(keys).items() if count > 1]:
            raise ValueError(f"{repeated[0]} is given twice")
        return super().construct_mapping(node, deep)


def read_yaml(path: str | Path) -> dict[str, Any]:
    """Read a YAML file that holds a mapping."""
    try:
        content = yaml.load(Path(path).expanduser().read_bytes(), _UniqueKeyLoader)
    except (OSError, ValueError, RuntimeError, yaml.YAMLError) as error:
        raise InputError(f"cannot read {path}: {error}") from None
    if not isinstance(content, dict | None):
        raise InputError(f"{path} must hold `name: value` lines")
    return content or {}
