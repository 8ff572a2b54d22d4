"""Cameras that repeat, lag or keep another clock, in the closed loop."""

from dataclasses import replace

import numpy as np
import pytest
from closed_loop import ClosedLoop, delayed, every, repeating, states, walking
from scenes import standing

from c4_pipeline import Command, Pose, Reason, State

FOLLOWING = {State.FOLLOWING}


def under_way(world=None, **options):
    loop = ClosedLoop(world or walking(), **options)
    loop.run(3)
    assert loop.decision.command.linear > 0.5
    return loop


def shifted(seconds):
    return lambda frame: replace(frame, stamp_ns=frame.stamp_ns + round(seconds * 1e9))


@pytest.mark.parametrize("noisy", [True, False])
@pytest.mark.parametrize("odometry", [True, False])
@pytest.mark.parametrize(
    ("fields", "ring", "reason"),
    [
        (("image", "depth"), 1, Reason.IMAGE_FROZEN),
        (("depth",), 1, Reason.DEPTH_FROZEN),
        (("image", "depth"), 2, Reason.IMAGE_FROZEN),
    ],
)
def test_a_repeated_picture_is_a_fault_until_it_changes(fields, ring, reason, odometry, noisy):
    loop = ClosedLoop(walking(), noisy)
    if not odometry:
        loop.send_odometry = lambda _: None
    loop.run(3)
    loop.send_frame = repeating(*fields, ring=ring)
    loop.run(ring / 15)  # which are new pictures still
    assert loop.time_to_fault() <= 0.5
    assert {(s.decision.reason, s.decision.command) for s in loop.run(1)} == {(reason, Command())}
    loop.send_frame = lambda frame: frame
    loop.run(1.5)
    assert loop.decision.state is State.FOLLOWING


@pytest.mark.parametrize("odometry", [True, False])
def test_a_camera_that_was_frozen_before_the_enable_moves_the_robot_only_briefly(odometry):
    loop = ClosedLoop(standing((3, 0)), enabled=False)
    loop.send_frame = repeating("image", "depth")
    if not odometry:
        loop.send_odometry = lambda _: None
    loop.run(1)
    loop.pipeline.enable()
    driving = [step for step in loop.run(3) if step.decision.command.linear]
    assert 0 < len(driving) / 15 <= 0.5
    assert loop.decision.reason is Reason.IMAGE_FROZEN


def test_a_long_cycle_of_pictures_is_a_fault():
    loop = under_way()
    loop.send_frame = repeating("image", "depth", ring=8)
    loop.run(8 / 15)
    assert loop.time_to_fault() <= 0.5
    assert loop.decision.reason is Reason.IMAGE_FROZEN


@pytest.mark.parametrize("noisy", [True, False])
def test_a_camera_that_freezes_together_with_its_odometry_is_a_fault(noisy):
    loop = under_way(noisy=noisy)
    pose = loop.world.robot.pose
    loop.send_frame, loop.send_odometry = repeating("image", "depth"), lambda odom: (odom[0], pose)
    assert loop.time_to_fault() <= 0.5


@pytest.mark.parametrize("odometry", [True, False])
def test_a_noise_free_scene_that_stands_still_is_no_fault(odometry):
    loop = ClosedLoop(walking(end=3.5), noisy=False)
    if not odometry:
        loop.send_odometry = lambda _: None
    assert State.FAULT not in states(loop.run(9))
    assert loop.decision.command == Command()
    loop.world.walkers[0].path[-1, 0] = 6
    assert states(loop.run(2)) == FOLLOWING
    assert loop.decision.command.linear > 0.5


@pytest.mark.parametrize("noisy", [True, False])
def test_a_base_that_ignores_its_commands_before_a_still_scene_is_no_fault(noisy):
    loop = ClosedLoop(standing((3, 0.4)), noisy)
    loop.obeys = False
    loop.run(1)
    assert states(loop.run(4)) == FOLLOWING
    assert loop.decision.command.linear > 0.5


def test_depth_at_a_third_of_the_rate_of_colour_is_no_fault():
    loop, slow, depths = ClosedLoop(walking()), every(3), []
    loop.send_frame = lambda frame: (
        depths.extend([frame.depth] if slow(frame) else []) or replace(frame, depth=depths[-1])
    )
    assert State.FAULT not in states(loop.run(6))
    assert loop.world.robot.pose.x > 2


@pytest.mark.parametrize("clock_offset_s", [0, -500, 3])
@pytest.mark.parametrize("growth", [0.05, 0.5])
def test_frames_that_come_later_and_later_are_a_fault(growth, clock_offset_s):
    loop = ClosedLoop(walking())
    start_s, catch_up = 3, []
    queue = delayed(lambda: 0 if catch_up else growth * max(loop.time_s - start_s, 0))
    loop.send_frame = lambda frame: queue(shifted(clock_offset_s)(frame))
    loop.run(start_s)
    assert 0.15 <= growth * loop.time_to_fault(8) <= 0.35
    assert states(loop.run(1)[4:]) == {State.FAULT}
    assert loop.decision.reason is Reason.FRAMES_LATE
    catch_up.append(True)
    loop.run(1.5)
    assert loop.decision.state is State.FOLLOWING


def test_a_delay_that_comes_all_at_once_is_a_fault_though_the_stamps_go_back():
    loop = under_way()
    loop.send_frame = shifted(-1.0)
    assert states(loop.run(2)) == {State.FAULT}


def test_a_steady_delay_counts_in_the_stopping_distance():
    def nearest(delay_s):
        loop = ClosedLoop(walking(0.9, end=7))
        loop.send_frame = delayed(lambda: delay_s)
        steps = loop.run(11)
        assert State.FAULT not in states(steps[15:])
        return min(7 - step.pose.x for step in steps)

    assert 1.0 < nearest(0.6) < 1.7
    assert 1.0 < nearest(1.0) < 1.7


@pytest.mark.parametrize("offset_s", [-1.7e9, -3600, -5, 0.4, 86400])
def test_a_camera_on_another_clock_follows_and_its_death_is_noticed(offset_s):
    loop = ClosedLoop(walking())
    loop.send_frame = shifted(offset_s)
    assert State.FAULT not in states(loop.run(5))
    assert loop.world.distance < 2
    loop.send_frame = lambda _: None
    assert loop.time_to_fault() <= 0.3


@pytest.mark.parametrize("step_s", [3600, 20, 0.8, -0.5, -3600])
def test_a_step_of_the_system_clock_changes_nothing(step_s):
    loop = under_way()
    loop.send_scan = lambda scan: scan
    loop.run(0.5)
    loop.clock_offset_s += step_s
    assert states(loop.run(3)) == FOLLOWING
    assert abs(loop.world.distance - 1.5) < 0.2


@pytest.mark.parametrize("step_s", [3600, -3600])
def test_a_step_of_only_the_cameras_clock_changes_nothing(step_s):
    loop = under_way()
    loop.send_frame = shifted(step_s)
    assert states(loop.run(2)) == FOLLOWING


def test_a_dark_or_blind_camera_is_not_taken_for_a_frozen_one():
    loop = under_way()
    loop.send_frame = lambda frame: replace(frame, depth=np.zeros_like(frame.depth))
    assert {step.decision.reason for step in loop.run(1)} == {Reason.DEPTH_BLIND}


def test_a_frozen_camera_is_a_fault_while_another_node_drives():
    loop = ClosedLoop(standing((3, 0)), max_speed=0, max_turn_rate=0)
    loop.run(1)
    loop.send_frame = repeating("image", "depth")
    loop.send_odometry = lambda odom: (odom[0], Pose(0.4 * (loop.time_s - 1)))
    assert loop.time_to_fault() <= 0.5
