"""What a laser proves, and where its scans belong."""

from dataclasses import replace

import numpy as np
import pytest
from closed_loop import ClosedLoop, delayed, every, states, walking
from scenes import ROOM
from stand import AHEAD, ANGLES, Stand, rays_ending, scan_of

from c4_pipeline import Command, Pose, Reason, State
from c4_sim.hall import outline


def one_camera(world):
    loop = ClosedLoop(world)
    loop.send_frame, loop.send_scan = lambda frame: replace(frame, depth=None), lambda scan: scan
    return loop


def post_at(range_m, background=np.inf):
    return np.where(np.abs(ANGLES) < 0.6, range_m, background)


@pytest.mark.parametrize("odometry", [True, False])
@pytest.mark.parametrize("age_s", [0, 1])
def test_an_old_scan_is_placed_where_it_was_taken(age_s, odometry):
    walls = np.concatenate([ROOM, outline(4, -3, 4.1, 3)])
    loop = one_camera(walking(walls=walls, wall_heights=np.r_[[np.inf] * 4, [0.2] * 4]))
    loop.send_scan = delayed(lambda: age_s)
    if not odometry:
        loop.send_odometry = lambda _: None
    steps = loop.run(9)
    assert State.FAULT not in states(steps)
    assert 3.2 < loop.world.robot.pose.x < 4 - 0.25 - 0.1


def test_a_laser_that_sweeps_over_a_drop_proves_no_floor():
    decision = Stand().show(AHEAD, obstacles=rays_ending(1.75, 0), ranges=8.0)
    assert (decision.reason, decision.command.linear) == (Reason.UNKNOWN_SPACE, 0)


@pytest.mark.parametrize("no_return", [np.inf, 12.0, 13.0, 0.0, np.nan])
def test_no_return_does_not_clear_what_was_seen_lately(no_return):
    stand = Stand()
    assert stand.show(AHEAD, 2, ranges=post_at(0.48, 8)).reason is Reason.OBSTACLE
    assert stand.show(AHEAD, 40, ranges=post_at(no_return, 8)).reason is Reason.OBSTACLE
    assert stand.show(AHEAD, 0.2, ranges=8.0).state is State.FOLLOWING


def test_no_return_clears_a_fleeting_mark_in_the_end_and_is_free_where_nothing_was_seen():
    stand = Stand()
    assert stand.show(AHEAD, obstacles=None, ranges=np.inf).command.linear > 0.5
    assert stand.show(AHEAD, 0.5, obstacles=None, ranges=post_at(0.48)).state is State.BLOCKED
    assert stand.show(AHEAD, 31, obstacles=None, ranges=np.inf).state is State.FOLLOWING


@pytest.mark.parametrize("stamp", [lambda s: s, lambda s: s - 1e6, lambda s: 0.0])
def test_a_5_hz_laser_on_any_clock_is_no_fault_until_it_ceases(stamp):
    loop, slow = one_camera(walking()), every(3)
    loop.send_scan = lambda scan: slow(replace(scan, stamp=stamp(scan.stamp)))
    loop.run(1)
    assert states(loop.run(4)) == {State.FOLLOWING}
    loop.send_scan = lambda _: None
    assert loop.time_to_fault() <= 0.7
    assert (loop.decision.reason, loop.decision.command) == (Reason.SCAN_TIMEOUT, Command())


def test_a_scan_that_is_repeated_with_fresh_stamps_is_a_fault():
    loop, kept = one_camera(walking()), []
    loop.run(3)
    loop.send_scan = lambda scan: kept.append(scan) or replace(kept[0], stamp=scan.stamp)
    assert loop.time_to_fault() <= 0.55
    assert loop.decision.reason is Reason.SCAN_FROZEN


def test_scans_that_come_later_and_later_are_a_fault():
    loop = one_camera(walking(0.3))
    loop.send_scan = delayed(lambda: 0.5 * max(loop.time_s - 1, 0))
    assert loop.time_to_fault(7) < 5.5
    assert loop.decision.reason is Reason.SCAN_LATE


def test_two_lasers_on_one_topic_each_keep_their_origin():
    stand, rear = Stand(), Pose(-0.2, 0, np.pi)

    def show(seconds, rear_range_m):
        for _ in range(round(15 * seconds)):
            scan = scan_of(stand.stamp, rear_range_m, frame_id="rear", base_from_sensor=rear)
            stand.pipeline.add_scan(scan)
            decision = stand.show(AHEAD, 1 / 15, ranges=8.0)
        return decision

    assert show(1, post_at(0.3)).command.linear > 0.5
    assert "rear has stopped" in stand.show(AHEAD, ranges=8.0).message
    assert show(0.2, np.nan).reason is Reason.SCAN_BLIND


def test_a_laser_that_restarts_under_another_name_takes_its_own_place():
    loop = one_camera(walking(0.4))
    loop.run(2)
    loop.send_scan = lambda scan: replace(scan, frame_id="new")
    loop.run(1.7)
    assert states(loop.run(1)) == {State.FOLLOWING}
