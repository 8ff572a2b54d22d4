"""Settings as ROS parameters."""

from typing import Any, TypeVar

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from c4_bringup.qos import overrides_for, split_qos
from c4_bringup.settings import NODE_SETTINGS, TUNABLE
from c4_core.errors import InputError
from c4_core.settings import Declaration, Settings, check_values

Group = TypeVar("Group", bound=Settings)
_ROS_OWN = "use_sim_time", "start_type_description_service"


def qos_profile(depth: int = 1, reliable: bool = True, latched: bool = False) -> QoSProfile:
    return QoSProfile(
        depth=depth,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
    )


def overridden(profile: QoSProfile, overrides: dict[str, Any]) -> QoSProfile:
    """Apply `qos_overrides` values, by policy, to a profile."""
    for policy, value in overrides.items():
        policy_type = type(getattr(profile, policy))
        setattr(profile, policy, value if policy_type is int else policy_type[value.upper()])
    return profile


class SettingsNode(Node):
    """A node whose parameters are checked settings. `user_settings` are those that were given."""

    def __init__(self, name: str) -> None:
        # Undeclared names are let in only so that `_on_set_parameters` can suggest the right one.
        super().__init__(
            name,
            automatically_declare_parameters_from_overrides=True,
            allow_undeclared_parameters=True,
        )
        overrides = {key: each.value for key, each in self.get_parameters_by_prefix("").items()}
        self.use_sim_time = bool(overrides.get("use_sim_time"))
        ours = {key: value for key, value in overrides.items() if key not in _ROS_OWN}
        given, self._qos = split_qos(ours)
        self.user_settings = check_values(given, NODE_SETTINGS)
        for key in given:
            self.undeclare_parameter(key)
        self._owners: dict[str, Settings] = {}  # the object that holds each declared parameter
        self._declaring = False
        self.add_on_set_parameters_callback(self._on_set_parameters)

    def declare(self, settings: Group, *only: str) -> Group:
        """Declare all of a group's settings as parameters, or `only` some. Returns the group.

        Setting a live parameter then changes the object.
        """
        self._declaring = True
        for name, declaration in settings.declarations().items():
            if name not in self._owners and (name in only or not only):
                self._owners[name] = settings
                descriptor = _descriptor(declaration, name in TUNABLE)
                self.declare_parameter(name, getattr(settings, name), descriptor, True)
        self._declaring = False
        return settings

    def qos(self, topic: str, side: str, **choices: Any) -> QoSProfile:
        """The QoS of a "publisher" or a "subscription": our `choices`, and the user's overrides."""
        overrides = overrides_for(self._qos, self.resolve_topic_name(topic), side)
        return overridden(qos_profile(**choices), overrides)

    def _on_set_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        if self._declaring:
            return SetParametersResult(successful=True)
        try:
            changes = check_values({p.name: p.value for p in parameters}, NODE_SETTINGS)
            if others := changes.keys() - self._owners.keys():
                raise InputError(f"{others.pop()} is not a setting of {self.get_name()}")
        except InputError as error:
            fixed = {p.name for p in parameters} & set(_ROS_OWN)
            reason = f"{fixed.pop()} is read only at the start" if fixed else str(error)
            return SetParametersResult(successful=False, reason=reason)
        for name, value in changes.items():
            setattr(self._owners[name], name, value)
        return SetParametersResult(successful=True)


def _descriptor(declaration: Declaration, tunable: bool) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(
        description=declaration.meaning,
        additional_constraints=declaration.allowed,
        read_only=not tunable,
        dynamic_typing=True,  # so that 2 will do for 2.0
    )
    if declaration.limits:
        number_type = type(declaration.default)
        ends = {
            "from_value": number_type(declaration.limits[0]),
            "to_value": number_type(declaration.limits[1]),
        }
        if number_type is int:
            descriptor.integer_range = [IntegerRange(**ends, step=1)]
        else:
            descriptor.floating_point_range = [FloatingPointRange(**ends)]
    return descriptor
