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
    for policy, value in overrides.items():
        kind = type(getattr(profile, policy))
        setattr(profile, policy, value if kind is int else kind[value.upper()])
    return profile


class SettingsNode(Node):
    def __init__(self, name: str) -> None:
        # Undeclared names are let in only so that `_tune` can suggest the right one.
        super().__init__(
            name,
            automatically_declare_parameters_from_overrides=True,
            allow_undeclared_parameters=True,
        )
        given = {n: p.value for n, p in self.get_parameters_by_prefix("").items()}
        given, self._qos = split_qos({n: v for n, v in given.items() if n not in _ROS_OWN})
        self.given = check_values(given, NODE_SETTINGS)
        for key in given:
            self.undeclare_parameter(key)
        self._owners: dict[str, Settings] = {}
        self._declaring = False
        self.add_on_set_parameters_callback(self._tune)

    def declare(self, group: type[Group], *only: str) -> Group:
        """Declare a group's settings as parameters, or `only` those of them that the node uses."""
        settings, self._declaring = group.pick(self.given), True
        for name, each in group.declarations().items():
            if name not in self._owners and (name in only or not only):
                self._owners[name] = settings
                descriptor = _descriptor(each, name in TUNABLE)
                self.declare_parameter(name, getattr(settings, name), descriptor, True)
        self._declaring = False
        return settings

    def qos(self, topic: str, side: str, **choices: Any) -> QoSProfile:
        """Our choices for a "publisher" or a "subscription", but for what the user overrides."""
        overrides = overrides_for(self._qos, self.resolve_topic_name(topic), side)
        return overridden(qos_profile(**choices), overrides)

    def _tune(self, parameters: list[Parameter]) -> SetParametersResult:
        if self._declaring:
            return SetParametersResult(successful=True)
        try:
            changes = check_values({p.name: p.value for p in parameters}, NODE_SETTINGS)
            for name in changes.keys() - self._owners.keys():
                raise InputError(f"{name} is not a setting of {self.get_name()}")
        except InputError as error:
            fixed = {p.name for p in parameters} & set(_ROS_OWN)
            reason = f"{fixed.pop()} is read only at the start" if fixed else str(error)
            return SetParametersResult(successful=False, reason=reason)
        for name, value in changes.items():
            setattr(self._owners[name], name, value)
        return SetParametersResult(successful=True)


def _descriptor(each: Declaration, tunable: bool) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(
        description=each.meaning,
        additional_constraints=each.allowed,
        read_only=not tunable,
        dynamic_typing=True,  # so that 2 will do for 2.0
    )
    if each.limits:
        kind = type(each.default)
        ends = {"from_value": kind(each.limits[0]), "to_value": kind(each.limits[1])}
        if kind is int:
            descriptor.integer_range = [IntegerRange(**ends, step=1)]
        else:
            descriptor.floating_point_range = [FloatingPointRange(**ends)]
    return descriptor
