import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from stand import BLUE, OPEN, RED, SLOPES, Stand, people, rays_ending

from c4_core.rows import DETECTION, HYPOTHESIS, OBSTACLE, rows
from c4_pipeline import Command, Pipeline, Pose, Result, State
from c4_stereo.scene import Scene


def test_the_one_nearest_the_middle_within_four_metres_is_chosen():
    assert Stand().show(people((1, 5, 0, RED), (2, 2, 1, RED), (3, 3, 0.5, BLUE))).target == 3


@pytest.mark.parametrize("camera_was_dead", [False, True])
def test_no_one_is_chosen_after_ten_seconds_and_the_reason_is_given(camera_was_dead):
    stand = Stand()
    stand.wait(10.5) if camera_was_dead else stand.show(people(), 10.5)
    decision = stand.show(people((1, 3, 0, RED)))
    assert (decision.state, decision.command) == (State.WAITING, Command())
    assert "enable again" in decision.message
    assert stand.pipeline.select(1)
    assert stand.show(people((1, 3, 0, RED))).state is State.FOLLOWING


def test_a_stranger_is_never_adopted_and_the_target_is_taken_back_under_a_new_id():
    stand = Stand()
    stand.show(people((1, 2, 0, RED)))
    decision = stand.show(people((2, 2, 0, BLUE)), 10)
    assert (decision.state, decision.command) == (State.LOST, Command())
    assert stand.show(people((2, 2, 0, BLUE), (3, 3, 1, RED))).target == 3


def test_an_id_that_comes_back_on_someone_else_is_not_believed():
    stand = Stand()
    stand.show(people((1, 2, 0, RED)))
    stand.show(people(), 0.2)
    assert stand.show(people((1, 2, 0, BLUE)), 1 / 15).target is None
    assert stand.show(people((1, 2, 0, BLUE))).target is None


def test_a_gap_with_no_frames_breaks_the_track_too():
    stand = Stand()
    stand.show(people((1, 2, 0, RED)))
    stand.stamp += 1.2
    assert stand.show(people((1, 2, 0, BLUE))).target is None


def test_an_enable_counts_from_then_however_long_the_camera_took_to_start():
    stand = Stand(enabled=False)
    stand.wait(30)
    stand.pipeline.enable(True)
    assert stand.show(people((1, 3, 0, RED))).state is State.FOLLOWING


def test_time_with_no_pan_angle_counts_against_an_enable():
    stand = Stand(pan=True)
    stand.show(people(), 11)
    assert stand.show(people((1, 3, 0, RED)), pan=0.0).state is State.WAITING


def test_with_no_floor_in_view_the_ground_under_the_view_is_not_free():
    decision = Stand().show(people((1, 3, 0, RED)), obstacles=rays_ending(1.75, 0))
    assert (decision.state, decision.command.linear) == (State.BLOCKED, 0)


@pytest.mark.parametrize(("frames", "state"), [(1, State.FOLLOWING), (3, State.BLOCKED)])
def test_a_drop_is_remembered_unless_it_was_one_bad_frame(frames, state):
    stand, tracks = Stand(), people((1, 3, 0, RED))
    stand.show(tracks, frames / 15, obstacles=rays_ending(0.45, 0))
    assert stand.show(tracks, 2).state is state


def test_between_two_lookalikes_it_chooses_neither():
    stand = Stand()
    stand.show(people((1, 2, 0, RED)))
    stand.show(people(), 2)
    assert stand.show(people((2, 2, 0.5, RED), (3, 2, -0.5, RED)), 3).target is None


def test_a_target_who_turns_round_stays_the_target_and_both_sides_are_remembered():
    stand = Stand()
    stand.show(people((1, 2, 0, RED)))
    assert stand.show(people((1, 2, 0, BLUE))).target == 1
    for new_id, descriptor in (2, RED), (3, BLUE):
        stand.show(people(), 2)
        assert stand.show(people((new_id, 2, 0, descriptor))).target == new_id


def test_long_after_a_loss_only_an_enable_resumes():
    stand = Stand()
    stand.show(people((1, 2, 0, RED)))
    stand.show(people(), 61)
    assert stand.show(people((2, 2, 0, RED))).state is State.LOST


def test_with_nothing_to_sense_obstacles_it_drives_only_if_told_to():
    tracks = people((1, 3, 0, RED))
    assert Stand().show(tracks, obstacles=None).state is State.BLOCKED
    assert Stand(drive_blind=True).show(tracks, obstacles=None).command.linear > 0.5
    assert Stand().show(tracks, obstacles=None, ranges=6).command.linear > 0.5


@pytest.mark.parametrize("blind", [{"obstacles": OPEN[:0]}, {"ranges": np.nan}])
def test_a_sensor_that_goes_blind_stops_the_robot_at_once(blind):
    stand, tracks = Stand(), people((1, 3, 0, RED))
    assert stand.show(tracks).command.linear > 0.5
    decision = stand.show(tracks, 1 / 15, **blind)
    assert (decision.state, decision.command) == (State.BLOCKED, Command())


def test_a_low_box_is_remembered_under_the_view_but_a_tall_thing_is_seen_to_go():
    for top, state in (0.25, State.BLOCKED), (0.8, State.FOLLOWING):
        stand, tracks = Stand(), people((1, 3, 0, RED))
        near = rows(
            OBSTACLE,
            49,
            position=np.c_[np.full(49, 0.48), SLOPES],
            top=top,
            eye=0.8,
            floor_from=1.7,
        )
        assert stand.show(tracks, obstacles=near).state is State.BLOCKED
        assert stand.show(tracks, 3).state is state


def test_a_pan_neck_needs_its_joint_states():
    assert Stand(pan=True).show(people((1, 3, 0, RED))).state is State.FAULT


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
        "step": draw(st.one_of(st.just(1 / 15), st.just(1 / 15), st.floats(-1e9, 1e9))),
        "detections": garbled(rows(DETECTION, count, range_sigma=0.1, score=0.9, **seen)),
        "hypotheses": garbled(rows(HYPOTHESIS, count, **seen)),
        "obstacles": garbled(OPEN),
        "pose": draw(st.sampled_from([Pose(), Pose(9, 9, 3), Pose(math.nan), Pose(1e300)])),
        "pan": draw(st.just(0.0) | wild),
        "tracks": draw(st.booleans()) and garbled(people((1, *place, RED))),
    }


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@given(st.lists(frames(), min_size=15, max_size=40), st.booleans(), st.booleans())
def test_no_input_gives_a_command_that_is_wild_or_moves_a_disabled_robot(inputs, enabled, pan):
    tracker, follower = Pipeline(["tracker"], pan=pan), Pipeline(["follower"], pan=pan)
    follower.enable(enabled)
    stamp, last = 0.0, Command()
    for frame in inputs:
        stamp += frame["step"]
        for pipeline in tracker, follower:
            pipeline.add_odometry(stamp, frame["pose"])
            pipeline.add_pan(stamp, frame["pan"])
        scene = Scene(True, hypotheses=frame["hypotheses"], obstacles=frame["obstacles"])
        result = tracker.run(
            Result(round(stamp * 1e9), scene=scene, detections=frame["detections"])
        )
        if frame["tracks"] is not False:
            result.tracks = frame["tracks"]
        follower.select(1)
        command = follower.run(result).command
        assert 0 <= command.linear <= min(1.0, last.linear + 0.24 + 1e-9)
        assert abs(command.angular) <= 1.5
        assert abs(command.pan) <= 1.5
        assert enabled or (command.linear, command.angular) == (0, 0)
        last = command
