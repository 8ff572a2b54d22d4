"""Odometry that sticks, ceases, jumps or lags, in the closed loop."""

from dataclasses import replace

import numpy as np
import pytest
from closed_loop import ClosedLoop, delayed, every, states, walking
from scenes import figure

from c4_pipeline import Command, Pose, Reason, State
from c4_sim.world import Walker


def stick(loop, yaw_too=True):
    stuck = loop.world.robot.pose
    loop.send_odometry = lambda odom: (
        odom[0],
        stuck if yaw_too else replace(stuck, yaw=odom[1].yaw),
    )


@pytest.mark.parametrize(
    "options", [{}, {"plain_walls": True}, {"noisy": False}, {"pan": True}, {"max_speed": 0.3}]
)
@pytest.mark.parametrize("yaw_too", [True, False])
def test_odometry_that_sticks_is_a_fault_until_it_changes(options, yaw_too):
    loop = ClosedLoop(walking(min(options.get("max_speed", 0.7), 0.7)), **options)
    loop.run(3)
    stick(loop, yaw_too)
    assert loop.time_to_fault() <= 1.0
    assert {step.decision.reason for step in loop.run(1)} == {Reason.ODOMETRY_STUCK}
    loop.send_odometry = lambda odom: odom
    loop.run(2)
    assert loop.decision.state is State.FOLLOWING


def test_odometry_that_was_stuck_from_the_start_is_a_fault_with_one_camera_too():
    loop = ClosedLoop(walking(), drive_blind=True)
    loop.send_frame = lambda frame: replace(frame, depth=None)
    stick(loop)
    assert loop.time_to_fault(5) < 5
    loop.run(2)
    assert loop.decision.reason is Reason.ODOMETRY_STUCK
    assert loop.world.robot.pose.x < 0.8


def test_only_a_disable_lets_it_try_stuck_odometry_again():
    loop = ClosedLoop(walking())
    loop.run(3)
    stick(loop)
    loop.time_to_fault()
    for control in loop.pipeline.enable, loop.pipeline.reset, loop.pipeline.clear_map:
        control()
        assert states(loop.run(0.2)) == {State.FAULT}
    loop.pipeline.disable()
    loop.pipeline.enable()
    assert State.FOLLOWING in states(loop.run(0.6))


@pytest.mark.parametrize("fault", ["sticks", "ceases", "jumps back"])
@pytest.mark.parametrize("before_m", [1.6, 1.1, 0.8])
def test_no_fault_of_the_odometry_takes_it_over_a_drop_that_it_has_seen(fault, before_m):
    loop = ClosedLoop(walking(0.9, drop_x=5.0))
    loop.run(9, until=lambda _: loop.world.robot.pose.x > 5 - before_m)
    if fault == "sticks":
        stick(loop)
    else:
        jumped = Pose(-0.8)
        loop.send_odometry = lambda odom: None if fault == "ceases" else (odom[0], jumped @ odom[1])
    loop.run(3)
    loop.send_odometry = lambda odom: odom
    loop.run(3)
    assert loop.world.robot.pose.x < 5 - 0.25


def jittery():
    rng = np.random.default_rng(0)
    return lambda odom: (odom[0], odom[1] @ Pose(*rng.normal(0, 0.002, 3)))


def held(count):
    """A driver that measures once in `count` readings, and sends that pose with fresh stamps."""
    slow, poses = every(count), []
    return lambda odom: (poses.extend([odom[1]] if slow(odom) else []), (odom[0], poses[-1]))[1]


@pytest.mark.parametrize(
    "driver",
    [lambda: every(7), lambda: delayed(lambda: 0.4), jittery],
    ids=["2 Hz", "late", "jittery"],
)
def test_poor_odometry_that_sticks_does_not_take_it_over_a_drop(driver):
    loop, send = ClosedLoop(walking(0.9, drop_x=5.0)), driver()
    loop.send_odometry = send
    assert State.FAULT not in states(loop.run(9, until=lambda _: loop.world.robot.pose.x > 3.6))
    stuck = loop.world.robot.pose
    loop.send_odometry = lambda odom: send((odom[0], stuck))
    loop.run(4)
    assert loop.decision.reason is Reason.ODOMETRY_STUCK
    assert loop.world.robot.pose.x < 5 - 0.25


def test_a_jump_that_a_filter_spreads_over_several_readings_is_a_fault():
    loop = ClosedLoop(walking(0.9, drop_x=5.0))
    loop.run(9)
    start_s = loop.time_s
    loop.send_odometry = lambda odom: (
        odom[0],
        Pose(-min((loop.time_s - start_s) / 0.5, 1)) @ odom[1],
    )
    assert Reason.ODOMETRY_JUMP in {step.decision.reason for step in loop.run(3)}
    assert loop.world.robot.pose.x < 5 - 0.25


@pytest.mark.parametrize("options", [{}, {"plain_walls": True}, {"pan": True}])
@pytest.mark.parametrize("stops_at_s", [0, 3])
def test_a_base_that_ignores_its_commands_among_walkers_is_no_fault(options, stops_at_s):
    world = walking(0.4, end=6)
    for start, end in ((2.4, 3), (2.4, -3)), ((6, -1), (2.2, -0.7)), ((7, 1.5), (2.2, 0.7)):
        path = np.array([start, end]) + np.array([0.6 * stops_at_s, 0])
        world.walkers.append(Walker(figure((70, 140, 60)), path, np.array([2, 7])))
    loop = ClosedLoop(world, **options)
    loop.run(stops_at_s)
    loop.obeys = False
    steps = loop.run(4)
    world.light = 0.6, 0.6, 0.6
    assert State.FAULT not in states(steps + loop.run(3))
    assert any(step.decision.command.linear > 0.3 for step in steps)


def test_odometry_that_ceases_is_a_fault_until_it_returns():
    loop = ClosedLoop(walking())
    loop.run(3)
    loop.send_odometry = lambda _: None
    assert loop.time_to_fault() <= 0.6
    loop.run(0.5)
    assert (loop.decision.reason, loop.decision.command) == (Reason.ODOMETRY_TIMEOUT, Command())
    loop.send_odometry = lambda odom: odom
    assert states(loop.run(1)) == {State.FOLLOWING}


def test_odometry_that_repeats_one_message_has_ceased():
    loop = ClosedLoop(walking())
    loop.run(3)
    last = loop.stamp, loop.world.robot.pose
    loop.send_odometry = lambda _: last
    assert loop.time_to_fault() <= 0.6


@pytest.mark.parametrize("jump", [Pose(0.3), Pose(-50), Pose(0, 0.3), Pose(yaw=0.6)])
def test_a_jump_is_a_brief_fault_and_the_same_person_is_followed_after_it(jump):
    loop = ClosedLoop(walking(0.5))
    target = loop.run(3)[-1].decision.target
    offset = loop.world.robot.pose @ jump @ loop.world.robot.pose.inverse()
    loop.send_odometry = lambda odom: (odom[0], offset @ odom[1])
    assert {step.decision.reason for step in loop.run(0.8)} == {Reason.ODOMETRY_JUMP}
    loop.run(1.5)
    assert (loop.decision.state, loop.decision.target) == (State.FOLLOWING, target)


def test_odometry_that_comes_later_and_later_is_a_fault():
    loop = ClosedLoop(walking())
    loop.send_odometry = delayed(lambda: 0.3 * max(loop.time_s - 2, 0))
    assert loop.time_to_fault(6) < 4.2
    assert loop.decision.reason is Reason.ODOMETRY_LATE


@pytest.mark.parametrize(
    "driver",
    [
        lambda: every(3),
        lambda: every(7),
        lambda: delayed(lambda: 0.4),
        lambda: lambda odom: (odom[0] - 1e6, odom[1]),
        lambda: lambda odom: (0.0, odom[1]),
        lambda: held(4),
    ],
    ids=["5 Hz", "2 Hz", "late", "another clock", "no stamps", "held"],
)
def test_slow_or_oddly_stamped_odometry_is_no_fault(driver):
    loop = ClosedLoop(walking())
    loop.send_odometry = driver()
    assert State.FAULT not in states(loop.run(6))
    assert loop.world.distance < 2.3
