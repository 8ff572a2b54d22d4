"""Decides which values in an including launch file's scope are meant for C4.

Launch files share one scope, so ours also sees the arguments of every file included before it,
such as Nav2's `autostart` and `params_file` and Gazebo's `model`. The rules are:

- `c4_NAME` is always ours, and wins over `NAME`.
- `autostart` never starts the robot. `c4_autostart` does, and so does `autostart` in a
  `c4_params_file` or in a file's section that names one of our nodes.
- Any other name of ours is taken, unless it is a common word and its value makes no sense to us.
- Whatever is ignored is logged. If it may have been meant for us, nothing starts by itself.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from c4_bringup.arguments import C4_PREFIX, split_prefixed
from c4_bringup.launching import NODE_PARAMETERS, plan
from c4_bringup.params_file import read_params_file
from c4_bringup.qos import is_qos_override
from c4_bringup.shared_params import COMMON_WORDS, is_setting, misspelling_of, read_shared_file
from c4_core.errors import InputError

_MODEL_SUFFIXES = ".npz", ".onnx"


@dataclass
class Scope:
    """What an including launch file has set by the time that it reaches ours."""

    arguments: Mapping[str, Any]
    passed: Collection[str] = ()  # the names that the include itself gives; the rest are inherited
    pushed_namespace: str = ""
    # From `set_parameter`, as names and values, and from `set_parameters_from_file`, as paths.
    global_parameters: Sequence[tuple[str, Any] | str] = ()


@dataclass
class Resolution:
    """The arguments to launch with, and what to tell the user about the rest."""

    arguments: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    inherited: dict[str, Any] = field(default_factory=dict)  # taken, though not passed or prefixed


def is_run_directly(argv: Sequence[str], launch_file: Path) -> bool:
    """Whether `argv` is that of a `ros2 launch` whose own target is `launch_file`."""
    words = [word for word in argv[1:] if not word.startswith("-") and ":=" not in word]
    match words:
        case ["launch", path]:
            return Path(path).resolve() == launch_file.resolve()
        case ["launch", package, name]:
            return name == launch_file.name and f"/share/{package}/" in str(launch_file)
    return False


def resolve(scope: Scope) -> Resolution:
    """Choose our arguments from a scope. Raises for a bad one that is plainly ours."""
    return _Resolver(scope).resolve()


class _Resolver:
    """The state of one call of `resolve`."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._warnings: list[str] = []
        self._autostart_unsafe = False  # something that we ignored may have been meant for us

    def resolve(self) -> Resolution:
        """Merge the file's, the plain, the global and the prefixed settings. The later win."""
        given = {name: value for name, value in self._scope.arguments.items() if value != ""}
        plain, prefixed = split_prefixed(given)
        prefixed = self._prefixed_settings(prefixed)
        plain = self._plain_settings(_without(plain, prefixed))
        namespace = (plain | prefixed).get("namespace") or self._scope.pushed_namespace
        from_file = self._file_settings(plain, prefixed, namespace)
        unprefixed = plain | self._global_settings(namespace)
        self._report_overrides(from_file, unprefixed)

        arguments = from_file | unprefixed | prefixed
        arguments.pop("params_file", None)
        self._drop_foreign_sources(arguments, plain)
        self._settle_namespace(arguments, plain)
        self._settle_autostart(arguments)
        inherited = {
            name: value
            for name, value in plain.items()
            if self._is_inherited(name, plain) and arguments.get(name) == value
        }
        return Resolution(arguments, self._warnings, inherited)

    def _is_inherited(self, name: str, plain: Mapping[str, Any]) -> bool:
        return name in plain and name not in self._scope.passed

    def _ignore(self, name: str, value: Any, reason: object) -> None:
        self._warnings.append(
            f"ignored {name}:={value} ({reason}); give C4's own as {C4_PREFIX}{name}"
        )

    def _prefixed_settings(self, prefixed: Mapping[str, Any]) -> dict[str, Any]:
        """The `c4_` arguments, except those that are the including file's own variables."""
        settings = {}
        for name, value in prefixed.items():
            if is_setting(name) or misspelling_of(name) or C4_PREFIX + name in self._scope.passed:
                settings[name] = value  # `plan` refuses an unknown one, and names the nearest
            else:
                self._warnings.append(f"ignored {C4_PREFIX}{name}: C4 has no setting {name}")
        return settings

    def _plain_settings(self, plain: Mapping[str, Any]) -> dict[str, Any]:
        """Those of the unprefixed arguments that are ours."""
        settings = {}
        for name, value in plain.items():
            if is_setting(name):
                if self._accepts(name, value, passed=name in self._scope.passed):
                    settings[name] = value
            elif name in self._scope.passed and (nearest := misspelling_of(name)):
                self._warnings.append(f"ignored {name}:={value}; did you mean {nearest}?")
                self._autostart_unsafe = True
        return settings

    def _accepts(self, name: str, value: Any, passed: bool) -> bool:
        """Whether to take an unprefixed value of one of our settings. If not, the log says why."""
        if name == "autostart" and str(value).lower() != "false":
            self._ignore(name, value, "it may be another package's")
            return False
        if name == "model" and not str(value).lower().endswith(_MODEL_SUFFIXES):
            passed = False  # a robot's model is harmless even when it is handed on to us
        if name in COMMON_WORDS and not passed and (error := _error_of({name: value})):
            self._ignore(name, value, error)
            return False
        return True

    def _file_settings(
        self, plain: Mapping[str, Any], prefixed: Mapping[str, Any], namespace: str
    ) -> dict[str, Any]:
        """The settings in `c4_params_file`, or else our share of `params_file`."""
        if "params_file" in prefixed:
            return read_params_file(prefixed["params_file"], namespace)
        if "params_file" not in plain:
            return {}
        path, passed = plain["params_file"], "params_file" in self._scope.passed
        if not passed and not Path(path).expanduser().is_file():
            self._ignore("params_file", path, "there is no such file")
            self._autostart_unsafe = True
            return {}
        settings, warnings = read_shared_file(path, namespace, passed)
        self._warnings += warnings
        return settings

    def _global_settings(self, namespace: str) -> dict[str, Any]:
        """Those of the parameters that the scope sets on every node that are ours."""
        settings = {}
        for parameter in self._scope.global_parameters:
            if isinstance(parameter, tuple):
                name, value = parameter
                is_ours = name in NODE_PARAMETERS or is_qos_override(name)
                if is_ours and self._accepts(name, value, passed=False):
                    settings[name] = value
            else:
                from_file, warnings = read_shared_file(parameter, namespace, passed=False)
                settings |= from_file
                self._warnings += warnings
        return settings

    def _report_overrides(
        self, from_file: Mapping[str, Any], unprefixed: Mapping[str, Any]
    ) -> None:
        """Warn of each value in the file that an inherited one replaces."""
        for name, value in unprefixed.items():
            if name not in from_file or name in self._scope.passed:
                continue
            if str(from_file[name]).lower() != str(value).lower():
                self._warnings.append(
                    f"the inherited {name}:={value} replaces {from_file[name]} from the parameter "
                    f"file; {C4_PREFIX}{name} would win over both"
                )

    def _drop_foreign_sources(self, arguments: dict[str, Any], plain: Mapping[str, Any]) -> None:
        """Drop an inherited `bag` or `sim` that we cannot run.

        The real robot then takes its place, so it may start only if the value is plainly not ours.
        """
        uses_sim_time = str(arguments.get("use_sim_time")).lower() == "true"
        without_sources = _without(arguments, ("bag", "sim"))
        for name in "bag", "sim":
            if not self._is_inherited(name, plain):
                continue
            value = arguments[name]
            if error := _error_of(without_sources | {name: value}):
                self._ignore(name, value, error)
                del arguments[name]
                is_recording_switch = name == "bag" and str(value).lower() in ("true", "false")
                is_other_simulator = name == "sim" and uses_sim_time
                if not (is_recording_switch or is_other_simulator):
                    self._autostart_unsafe = True

    def _settle_namespace(self, arguments: dict[str, Any], plain: Mapping[str, Any]) -> None:
        """Use the pushed namespace, unless `namespace` gives one in full.

        The two are not joined, since Nav2's files set `namespace` and push it too.
        """
        pushed = self._scope.pushed_namespace.strip("/")
        if not pushed:
            return
        namespace = str(arguments.setdefault("namespace", pushed)).strip("/")
        if namespace != pushed:
            self._warnings.append(
                f"namespace:={namespace} replaces the pushed /{pushed}; "
                f"give the whole namespace as {C4_PREFIX}namespace"
            )
            if self._is_inherited("namespace", plain):
                self._autostart_unsafe = True  # it may be left over from another robot's include

    def _settle_autostart(self, arguments: dict[str, Any]) -> None:
        """Make `autostart` false, with `sim` and `bag` too, unless it was clearly asked for."""
        autostart = arguments.setdefault("autostart", False)
        if self._autostart_unsafe and str(autostart).lower() == "true":
            self._warnings.append("not starting by itself, because of the above: call c4/enable")
            arguments["autostart"] = False


def _error_of(arguments: Mapping[str, Any]) -> Exception | None:
    """Why these arguments cannot be launched, or None if they can."""
    try:
        plan(arguments)
    except (InputError, OSError, ModuleNotFoundError) as error:
        return error
    return None


def _without(values: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name not in names}
