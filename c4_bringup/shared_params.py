"""Takes our share of a parameter file that may belong to another package, such as Nav2.

A section that names one of our nodes is ours. A wildcard section such as `/**` is ours if it holds
only our settings. Of any other we take only the limits that make the robot more cautious.
"""

from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml

from c4_bringup.launching import DECLARATIONS
from c4_bringup.params_file import ParamsFile, Section
from c4_bringup.qos import is_qos_override, split_qos
from c4_core.errors import InputError
from c4_core.settings import read_yaml
from c4_detector import Detector

# Our settings whose names other packages use for something else.
COMMON_WORDS = {
    "calibration",
    "camera",
    "composed",
    "max_range",
    "min_height",
    "model",
    "nodes",
    "pan",
    "profile",
    "rviz",
    "threshold",
}
# These are in most packages' files, so they do not show whose file it is.
_UNIVERSAL = {"autostart", "use_sim_time"}
# For each limit, the function that picks the more cautious of two values.
_MORE_CAUTIOUS = {
    "braking": min,
    "max_acceleration": min,
    "max_speed": min,
    "max_turn_rate": min,
    "follow_distance": max,
    "joy_button": max,
    "robot_radius": max,
    "stop_margin": max,
}
_MISSPELLING_SIMILARITY = 0.88  # as difflib measures it: about one wrong letter in nine


def is_setting(name: object) -> bool:
    """Whether C4 has a setting of this name."""
    return name in DECLARATIONS or is_qos_override(name)


def misspelling_of(name: object) -> str | None:
    """The setting that an unknown name is one slip away from, if there is one."""
    text = str(name)
    similar_length = [setting for setting in DECLARATIONS if abs(len(setting) - len(text)) <= 1]
    matches = get_close_matches(text, similar_length, 1, _MISSPELLING_SIMILARITY)
    return matches[0] if matches else None


def read_shared_file(path: str, namespace: str, passed: bool) -> tuple[dict[str, Any], list[str]]:
    """Our settings in a file, and a warning for each thing in it that is left out.

    `passed` says that the include itself names the file, which makes it more likely to be ours.
    """
    file = ParamsFile.parse(path, _read_allowing_repeated_keys(path))
    ours = [section for section in file.sections if _is_ours(section, passed)]
    foreign = [section for section in file.sections if section not in ours]
    if namespace:
        foreign = [section for section in foreign if section.holds_in(namespace)]
    stray_settings = [key for key in file.stray_keys if _is_distinctive(key)]
    settings, warnings = {}, []

    if stray_settings or any(_has_our_settings(section) for section in ours):
        read_yaml(path)  # refuses a repeated key
    elif namespace:
        # Only a file with settings for us is refused for having none in this namespace.
        ours = [section for section in ours if section.holds_in(namespace)]
    for section in ours:
        autostart = section.values.get("autostart", False)
        if not section.names_our_node and str(autostart).lower() != "false":
            del section.values["autostart"]
            warnings.append(
                f"ignored autostart under {section.selector} in {path} (it may be another "
                "package's); give c4_autostart, or the file as c4_params_file"
            )
    if ours or stray_settings:
        settings = ParamsFile(path, ours, stray_settings).settings(namespace)
    else:
        warnings.append(f"{path} has no section for C4; give C4's own file as c4_params_file")

    limits = _cautious_limits(foreign)
    for section in foreign:
        ignored = [name for name in section.values if is_setting(name) and name not in limits]
        if ignored:
            warnings.append(
                f"ignored {', '.join(ignored)} under {section.selector} in {path} (that section "
                "has another package's parameters); put C4's own under c4_follower"
            )
    for name in sorted(limits.keys() - settings.keys()):
        settings[name] = limits[name]
        warnings.append(f"took the limit {name}:={limits[name]} from a shared section of {path}")
    return settings, warnings


def _read_allowing_repeated_keys(path: str) -> dict[str, Any]:
    """Read a YAML file as ROS does. Another package's file may repeat a key, or hold a list."""
    try:
        content = yaml.safe_load(Path(path).expanduser().read_bytes())
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise InputError(f"cannot read {path}: {error}") from None
    return content if isinstance(content, dict) else {}


def _is_ours(section: Section, passed: bool) -> bool:
    """Whether a section is written for C4, so that a mistake in it must be refused."""
    if section.names_our_node:
        return True
    values = {name: value for name, value in section.values.items() if name not in _UNIVERSAL}
    foreign = [name for name, value in values.items() if _is_foreign(name, value)]
    if passed and len(foreign) < len(values) - len(foreign):
        return True
    return not foreign or any(misspelling_of(name) for name in foreign if not is_setting(name))


def _is_foreign(name: str, value: Any) -> bool:
    """Whether a parameter has a name that is not ours, or a common name and a value that is not."""
    if name in COMMON_WORDS or is_qos_override(name):
        return not _is_valid(name, value)
    return not is_setting(name)


def _is_valid(name: str, value: Any) -> bool:
    """Whether one of our settings can take a value."""
    try:
        if is_qos_override(name):
            split_qos({name: value})
        else:
            DECLARATIONS[name].check(name, value)
        if name == "model":
            Detector.load(value)
    except (InputError, ModuleNotFoundError):
        return False
    return True


def _is_distinctive(name: str) -> bool:
    """Whether a name is that of a setting which other packages are unlikely to have."""
    return is_setting(name) and name not in COMMON_WORDS | _UNIVERSAL


def _has_our_settings(section: Section) -> bool:
    return section.names_our_node or not _UNIVERSAL.issuperset(section.values)


def _cautious_limits(sections: list[Section]) -> dict[str, Any]:
    """The limits in these sections that are at least as cautious as our defaults."""
    limits: dict[str, Any] = {}
    for section in sections:
        for name, more_cautious in _MORE_CAUTIOUS.items():
            if name not in section.values or not _is_valid(name, section.values[name]):
                continue
            declaration = DECLARATIONS[name]
            value = declaration.check(name, section.values[name])
            if more_cautious(value, limits.get(name, declaration.default)) == value:
                limits[name] = value
    return limits
