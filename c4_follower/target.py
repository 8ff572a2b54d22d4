"""The person who is followed: who they are, and where they have been."""

from c4_core.arrays import Array
from c4_core.pose import Point, Pose
from c4_follower.navigation.controller import ControlSettings
from c4_follower.navigation.pursuit import Pursuit
from c4_follower.navigation.safety import SafetySettings
from c4_follower.reid.identity import GRACE_S, Identity


class Target:
    """Joins the target's identity, which recognises them, to the pursuit of their trail."""

    def __init__(
        self, track: Array, fixed_from_base: Pose, control: ControlSettings, safety: SafetySettings
    ) -> None:
        """Start from one `TRACK` row."""
        self._control, self._safety = control, safety
        self.identity = Identity(track)
        self.pursuit = Pursuit(control, fixed_from_base.point(*track["position"].tolist()))

    def missing_for(self, seconds: float) -> bool:
        """Whether they have been out of sight for over `seconds`."""
        return self.identity.missing_s > max(seconds, GRACE_S)

    @property
    def out_of_sight(self) -> bool:
        """Whether they have been unseen for longer than a few missed frames explain."""
        return self.missing_for(GRACE_S)

    @property
    def recognised_id(self) -> int | None:
        """The id of their track, while that track is known to be them."""
        return None if self.out_of_sight or self.identity.id_switched else self.identity.track_id

    def recognise(
        self, fixed_from_base: Pose, seen: Array, elapsed_s: float, robot_standing: bool
    ) -> Point | None:
        """Look for them among the `seen` tracks. If found, extend their trail and return where."""
        identity, pursuit = self.identity, self.pursuit
        if elapsed_s > max(GRACE_S, self._safety.input_timeout):
            # Anyone could have stepped in while there were no frames.
            identity.missing_s += elapsed_s
            elapsed_s = 0.0
        if self.missing_for(self._control.resume_time):
            return None

        base_from_fixed = fixed_from_base.inverse()
        last_seen = base_from_fixed.point(*pursuit.position)
        predicted = base_from_fixed.point(*pursuit.predict(identity.missing_s))
        row = identity.find(seen, last_seen, predicted, elapsed_s)
        if row is None:
            return None
        position = fixed_from_base.point(*seen["position"][row].tolist())
        velocity = Pose(yaw=fixed_from_base.yaw).point(*seen["velocity"][row].tolist())
        pursuit.add_sighting(position, velocity, fixed_from_base, robot_standing)
        return position
