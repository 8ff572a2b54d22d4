import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from c4_core.pose import Pose
from c4_core.rows import APPEARANCE, DETECTION, HYPOTHESIS, OBSTACLE, TRACK, Command, rows
from c4_follower.follower import Follower
from c4_follower.motion import Motion
from c4_follower.mount import MountSettings
from c4_follower.navigation.controller import ControlSettings
from c4_follower.navigation.safety import SafetySettings
from c4_follower.states import State
from c4_follower.tracking.tracker import Tracker, TrackerSettings

SLOPES = np.linspace(-0.6, 0.6, 49)
OPEN = rows(
    OBSTACLE, 49, position=np.c_[np.full(49, 4), 4 * SLOPES], top=np.nan, eye=0.8, floor_from=1.7
)
RED, BLUE = np.random.default_rng(0).normal(0, 0.4, (2, APPEARANCE))


def people(*each):
    """Tracks from (id, forward, left, looks)."""
    return np.array(
        [(n, (0, 0, 9, 9), (x, y), (0, 0), 0, 0, looks) for n, x, y, looks in each], TRACK
    )


class Bench:
    """A follower on a base that is up on blocks."""

    def __init__(self, enabled=True, pan=False, **safety):
        self.follower = Follower(
            ControlSettings(), SafetySettings(**safety), MountSettings(pan=pan)
        )
        self.follower.enable(enabled)
        self.stamp = 0.0

    def show(self, tracks, seconds=1.0, obstacles=OPEN, scan=None, pan=None):
        for _ in range(round(15 * seconds)):
            self.stamp += 1 / 15
            decision = self.follower.step(self.stamp, tracks, obstacles, Motion(Pose(), pan), scan)
        return decision


def test_the_one_nearest_the_middle_within_four_metres_is_chosen():
    assert Bench().show(people((1, 5, 0, RED), (2, 2, 1, RED), (3, 3, 0.5, BLUE))).target == 3


@pytest.mark.parametrize("camera_was_dead", [False, True])
def test_no_one_is_chosen_after_ten_seconds_and_the_reason_is_given(camera_was_dead):
    bench = Bench()
    bench.follower.starve(10.5, "no frames") if camera_was_dead else bench.show(people(), 10.5)
    decision = bench.show(people((1, 3, 0, RED)))
    assert (decision.state, decision.command) == (State.WAITING, Command())
    assert "enable again" in decision.reason
    assert bench.follower.select(1)
    assert bench.show(people((1, 3, 0, RED))).state is State.FOLLOWING


def test_a_stranger_is_never_adopted_and_the_target_is_taken_back_under_a_new_id():
    bench = Bench()
    bench.show(people((1, 2, 0, RED)))
    decision = bench.show(people((2, 2, 0, BLUE)), 10)
    assert (decision.state, decision.command) == (State.LOST, Command())
    assert bench.show(people((2, 2, 0, BLUE), (3, 3, 1, RED))).target == 3


def test_an_id_that_comes_back_on_someone_else_is_not_believed():
    bench = Bench()
    bench.show(people((1, 2, 0, RED)))
    bench.show(people(), 0.2)
    assert bench.show(people((1, 2, 0, BLUE)), 1 / 15).target is None
    assert bench.show(people((1, 2, 0, BLUE))).target is None


def test_a_gap_with_no_frames_breaks_the_track_too():
    bench = Bench()
    bench.show(people((1, 2, 0, RED)))
    bench.stamp += 1.2
    assert bench.show(people((1, 2, 0, BLUE))).target is None


def test_an_enable_counts_from_then_however_long_the_camera_took_to_start():
    bench = Bench(enabled=False)
    bench.follower.starve(30, "no frames")
    bench.follower.enable(True)
    assert bench.show(people((1, 3, 0, RED))).state is State.FOLLOWING


def test_time_with_no_pan_angle_counts_against_an_enable():
    bench = Bench(pan=True)
    bench.show(people(), 11)
    assert bench.show(people((1, 3, 0, RED)), pan=0.0).state is State.WAITING


def drop_at(range_m):
    rays = OPEN.copy()
    rays["position"] *= range_m / np.hypot(*rays["position"].T)[:, None]
    rays["top"] = 0
    return rays


def test_with_no_floor_in_view_the_ground_under_the_view_is_not_free():
    decision = Bench().show(people((1, 3, 0, RED)), obstacles=drop_at(1.75))
    assert (decision.state, decision.command.linear) == (State.BLOCKED, 0)


@pytest.mark.parametrize(("frames", "state"), [(1, State.FOLLOWING), (3, State.BLOCKED)])
def test_a_drop_is_remembered_unless_it_was_one_bad_frame(frames, state):
    bench, tracks = Bench(), people((1, 3, 0, RED))
    bench.show(tracks, frames / 15, obstacles=drop_at(0.45))
    assert bench.show(tracks, 2).state is state


def test_between_two_lookalikes_it_chooses_neither():
    bench = Bench()
    bench.show(people((1, 2, 0, RED)))
    bench.show(people(), 2)
    assert bench.show(people((2, 2, 0.5, RED), (3, 2, -0.5, RED)), 3).target is None


def test_a_target_who_turns_round_stays_the_target_and_both_sides_are_remembered():
    bench = Bench()
    bench.show(people((1, 2, 0, RED)))
    assert bench.show(people((1, 2, 0, BLUE))).target == 1
    for new_id, looks in (2, RED), (3, BLUE):
        bench.show(people(), 2)
        assert bench.show(people((new_id, 2, 0, looks))).target == new_id


def test_long_after_a_loss_only_an_enable_resumes():
    bench = Bench()
    bench.show(people((1, 2, 0, RED)))
    bench.show(people(), 61)
    assert bench.show(people((2, 2, 0, RED))).state is State.LOST


def test_with_nothing_to_sense_obstacles_it_drives_only_if_told_to():
    tracks = people((1, 3, 0, RED))
    assert Bench().show(tracks, obstacles=None).state is State.BLOCKED
    assert Bench(drive_blind=True).show(tracks, obstacles=None).command.linear > 0.5
    assert Bench().show(tracks, obstacles=None, scan=OPEN).command.linear > 0.5


@pytest.mark.parametrize("blind", [{"obstacles": OPEN[:0]}, {"scan": OPEN[:0]}])
def test_a_sensor_that_goes_blind_stops_the_robot_at_once(blind):
    bench, tracks = Bench(), people((1, 3, 0, RED))
    assert bench.show(tracks).command.linear > 0.5
    decision = bench.show(tracks, 1 / 15, **blind)
    assert (decision.state, decision.command) == (State.BLOCKED, Command())


def test_a_low_box_is_remembered_under_the_view_but_a_tall_thing_is_seen_to_go():
    for top, state in (0.25, State.BLOCKED), (0.8, State.FOLLOWING):
        bench, tracks = Bench(), people((1, 3, 0, RED))
        near = rows(
            OBSTACLE,
            49,
            position=np.c_[np.full(49, 0.48), SLOPES],
            top=top,
            eye=0.8,
            floor_from=1.7,
        )
        assert bench.show(tracks, obstacles=near).state is State.BLOCKED
        assert bench.show(tracks, 3).state is state


def test_a_pan_neck_needs_its_joint_states():
    assert Bench(pan=True).show(people((1, 3, 0, RED))).state is State.FAULT


wild = st.one_of(st.floats(-4, 4), st.floats(width=32))


@st.composite
def frames(draw):
    def garbled(clean):
        values = clean.copy().view(np.float32)
        for _ in range(draw(st.integers(0, 3)) if len(values) else 0):
            values[draw(st.integers(0, len(values) - 1))] = draw(wild)
        return values.view(clean.dtype)

    count, place = draw(st.integers(0, 2)), (draw(st.floats(2.5, 3)), draw(st.floats(-0.3, 0.3)))
    seen = {"box": (0, 0, 9, 9), "position": place, "appearance": RED}
    return {
        "step": draw(st.one_of(st.just(1 / 15), st.just(1 / 15), wild)),
        "detections": garbled(rows(DETECTION, count, range_sigma=0.1, score=0.9, **seen)),
        "hypotheses": garbled(rows(HYPOTHESIS, count, **seen)),
        "obstacles": garbled(OPEN),
        "motion": Motion(
            draw(st.sampled_from([None, Pose(), Pose(9, 9, 3)])), draw(st.just(0.0) | wild)
        ),
        "tracks": draw(st.booleans()) and garbled(people((1, *place, RED))),
    }


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@given(st.lists(frames(), min_size=15, max_size=40), st.booleans(), st.booleans())
def test_no_input_gives_a_command_that_is_wild_or_moves_a_disabled_robot(inputs, enabled, pan):
    bench = Bench(enabled, pan)
    tracker, last = Tracker(TrackerSettings(), bench.follower.mount), Command()
    for frame in inputs:
        bench.stamp = bench.stamp + frame["step"] if math.isfinite(bench.stamp) else 0.0
        tracks = tracker.update(
            bench.stamp, frame["detections"], frame["hypotheses"], frame["motion"]
        )
        tracks = tracks if frame["tracks"] is False else frame["tracks"]
        bench.follower.select(1)
        command = bench.follower.step(
            bench.stamp, tracks, frame["obstacles"], frame["motion"]
        ).command
        assert 0 <= command.linear <= min(1.0, last.linear + 0.24 + 1e-9)
        assert abs(command.angular) <= 1.5
        assert abs(command.pan) <= 1.5
        assert enabled or (command.linear, command.angular) == (0, 0)
        last = command
