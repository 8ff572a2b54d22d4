"""The person who is followed: who they are, and where they have been."""

from c4_core.arrays import Array
from c4_core.pose import Place, Pose
from c4_follower.navigation.controller import ControlSettings
from c4_follower.navigation.pursuit import Pursuit
from c4_follower.navigation.safety import SafetySettings
from c4_follower.reid.identity import GRACE_S, Identity


class Target:
    def __init__(
        self, track: Array, robot: Pose, control: ControlSettings, safety: SafetySettings
    ) -> None:
        """Start from one `TRACK` row."""
        self._control, self._safety = control, safety
        self.identity = Identity(track)
        self.pursuit = Pursuit(control, robot.point(*track["position"].tolist()))

    def missing_over(self, seconds: float = 0.0) -> bool:
        """Whether they have been out of sight for longer than this, and than a moment."""
        return self.identity.missing_s > max(seconds, GRACE_S)

    @property
    def known_id(self) -> int | None:
        """Their track, while it is sure to be them."""
        return None if self.missing_over() or self.identity.refuted else self.identity.track_id

    def recognise(self, robot: Pose, seen: Array, elapsed: float, standing: bool) -> Place | None:
        """Find them among `seen`, extend their trail, and say where they are."""
        identity, pursuit = self.identity, self.pursuit
        if elapsed > max(GRACE_S, self._safety.input_timeout):  # anyone could have stepped in
            identity.missing_s, elapsed = identity.missing_s + elapsed, 0.0
        if self.missing_over(self._control.resume_time):
            return None
        base, expected = robot.inverse(), pursuit.expected(identity.missing_s)
        row = identity.find(seen, base.point(*pursuit.place), base.point(*expected), elapsed)
        if row is None:
            return None
        place = robot.point(*seen["position"][row].tolist())
        velocity = Pose(yaw=robot.yaw).point(*seen["velocity"][row].tolist())
        pursuit.saw(place, velocity, robot, standing)
        return place
