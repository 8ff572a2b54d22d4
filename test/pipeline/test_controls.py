"""Enable, reset, select, the deadman, autostart and simulated time."""

import pytest
from stand import AHEAD, BLUE, OPEN, RED, Stand, people, rays_ending

from c4_pipeline import Command, Instant, Pipeline, Reason, Result, State
from c4_stereo.scene import Scene

TWO = people((1, 3, 0, RED), (2, 3, 1.2, BLUE))


@pytest.mark.parametrize(
    "controls", [["enable"], ["reset"], ["disable", "enable"]], ids=" and ".join
)
def test_only_clear_map_forgets_a_low_obstacle_under_the_view(controls):
    stand = Stand()
    stand.show(AHEAD, obstacles=rays_ending(0.48, 0.25))
    for control in controls:
        getattr(stand.pipeline, control)()
    assert stand.show(AHEAD, 2).reason is Reason.OBSTACLE
    stand.pipeline.clear_map()
    assert stand.show(AHEAD).command.linear > 0.5


def test_what_it_saw_while_disabled_counts_after_the_enable():
    stand = Stand(enabled=False)
    stand.show(AHEAD, obstacles=rays_ending(0.48, 0.25))
    stand.pipeline.enable()
    assert stand.show(AHEAD, 2).reason is Reason.OBSTACLE


def test_an_enable_on_every_frame_is_the_same_as_one():
    once, always = Stand(), Stand()
    for frame in range(60):
        tracks = AHEAD if frame < 30 else people((1, 3, 1, RED), (2, 2, 0, BLUE))
        always.pipeline.enable()
        assert always.show(tracks, 1 / 15) == once.show(tracks, 1 / 15)
    assert once.pipeline.decision.target == 1


def test_an_enable_keeps_a_target_who_is_searched_for_and_replaces_one_who_is_lost():
    stand, stranger = Stand(), people((2, 2, 0, BLUE))
    stand.show(AHEAD)
    assert stand.show(stranger, 2).state is State.SEARCHING
    stand.pipeline.enable()
    assert stand.show(stranger, 8).state is State.LOST
    stand.pipeline.enable()
    assert stand.show(stranger).target == 2


@pytest.mark.parametrize("before", [[], ["disable"]])
def test_the_first_enable_keeps_the_person_who_was_selected(before):
    stand = Stand(enabled=False)
    stand.show(TWO)
    assert stand.pipeline.select(2)
    assert stand.show(TWO).command == Command()
    for control in [*before, "enable"]:
        getattr(stand.pipeline, control)()
    assert stand.show(TWO).target == 2
    stand.pipeline.reset()
    assert stand.show(TWO).target == 1


def test_the_pan_command_does_not_wind_up_while_the_deadman_is_released():
    stand, aside = Stand(pan=True, joy_button=0), people((1, 2, 1.5, RED))
    decision = stand.show(aside, 3, pan=0.1)
    assert (decision.reason, decision.may_move) == (Reason.DEADMAN_RELEASED, False)
    assert decision.command == Command(pan=pytest.approx(0.1))
    stand.pipeline.set_deadman(True)
    assert stand.show(aside, 1 / 15, pan=0.1).command.pan == pytest.approx(0.1 + 2.0 / 15)


def test_a_silent_joystick_stops_it_and_soon_leaves_the_base_to_others():
    stand = Stand(joy_button=0)
    assert not stand.show(AHEAD).send_velocity
    for _ in range(10):
        stand.pipeline.set_deadman(True)
        assert stand.show(AHEAD, 1 / 15).command.linear > 0
    stopped = stand.show(AHEAD, 0.35)
    assert (stopped.command, stopped.send_velocity) == (Command(), True)
    assert not stand.show(AHEAD, 0.35).send_velocity


@pytest.mark.parametrize(
    ("settings", "state"),
    [
        ({}, "disabled"),
        ({"autostart": True}, "following"),
        ({"autostart": True, "respawned": True}, "disabled"),
    ],
)
def test_autostart_enables_once_and_not_after_a_respawn(settings, state):
    stand = Stand()
    stand.pipeline = Pipeline(["follower"], **settings)
    assert stand.show(AHEAD, 0.5).state == state
    assert stand.pipeline.decision.send_velocity == bool(settings)
    stand.pipeline.disable()
    assert stand.show(AHEAD, 1.5).state is State.DISABLED
    assert not stand.pipeline.decision.send_velocity


class Simulator:
    """Sends `/clock` and frames at 15 Hz of simulated time. The pipeline is polled in real time."""

    def __init__(self, speed):
        self.pipeline, self.speed = Pipeline(["follower"], autostart=True), speed
        self.real_s, self.frames, self.clock_s, self.offset_s = 0.0, 0.0, 0.0, 50.0

    def run(self, real_seconds, clock=True, frames=True):
        decisions = []
        for _ in range(round(100 * real_seconds)):
            self.real_s += 0.01
            before, self.frames = self.frames, self.frames + 0.15 * self.speed * frames
            stamp, due = int(self.frames) / 15 + self.offset_s, int(self.frames) > int(before)
            self.clock_s = stamp if clock else self.clock_s
            now = Instant(self.clock_s, self.real_s, simulated=True)
            if due:
                result = Result(round(stamp * 1e9), scene=Scene(True, obstacles=OPEN), tracks=AHEAD)
                decisions.append(self.pipeline.run(result, now).decision)
            elif decision := self.pipeline.tick(now):
                decisions.append(decision)
        return decisions


@pytest.mark.parametrize("speed", [0.02, 0.1, 1, 5])
def test_a_slow_or_fast_simulator_is_no_fault(speed):
    simulator = Simulator(speed)
    assert State.FAULT not in {each.state for each in simulator.run(0.6 / speed)}
    assert {each.state for each in simulator.run(1 / speed)} == {State.FOLLOWING}


def test_a_pause_ends_in_a_zero_and_is_no_fault_and_uses_up_no_time_limit():
    simulator = Simulator(0.5)
    simulator.run(2)
    paused = simulator.run(100, frames=False)
    assert {(each.reason, each.command) for each in paused} == {(Reason.CLOCK_PAUSED, Command())}
    assert {each.state for each in simulator.run(1)} == {State.FOLLOWING}


@pytest.mark.parametrize("ran_s", [0, 2])
def test_a_dead_clock_with_live_frames_is_a_fault(ran_s):
    simulator = Simulator(1)
    simulator.run(ran_s)
    simulator.run(1.3 if ran_s else 0, clock=False)
    decisions = simulator.run(2, clock=False)
    assert {each.command for each in decisions} == {Command()}
    assert decisions[-1].reason is Reason.CLOCK_STOPPED
    assert simulator.run(1)[-1].state is State.FOLLOWING


@pytest.mark.parametrize("step_s", [3600, 5, -40])
def test_a_step_of_simulated_time_changes_nothing(step_s):
    simulator = Simulator(1)
    simulator.run(2)
    simulator.offset_s += step_s
    assert {each.state for each in simulator.run(2)} == {State.FOLLOWING}


def test_an_hour_between_stamps_uses_up_no_time_limit_but_the_target_is_checked():
    for descriptor, state in (RED, State.FOLLOWING), (BLUE, State.SEARCHING):
        stand = Stand()
        stand.show(AHEAD)
        stand.stamp += 3600
        assert stand.show(people((1, 3, 0, descriptor))).state is state


def test_the_watchdog_stops_it_and_gives_the_callers_cause():
    stand = Stand()
    stand.show(AHEAD)
    assert not stand.wait(0.2)
    decision = stand.pipeline.tick(Instant(stand.stamp + 0.05), "the cable is out")
    assert (decision.reason, decision.command) == (Reason.FRAME_TIMEOUT, Command())
    assert decision.message == "the cable is out"


def test_frames_on_which_the_follower_fails_do_not_feed_the_watchdog():
    stand = Stand()
    stand.show(AHEAD)
    for _ in range(4):
        with pytest.raises(ValueError, match="no field"):
            stand.show(OPEN, 1 / 15)  # records of the wrong kind
    assert stand.pipeline.tick(Instant(stand.stamp)).command == Command()


def test_no_control_hides_a_fault_and_an_enable_in_a_long_outage_keeps_the_target():
    stand = Stand()
    stand.show(AHEAD)
    stand.wait(9)
    stand.pipeline.enable()
    assert stand.show(people((2, 2, 0, BLUE))).state is State.LOST
    stand.wait(1)
    stand.pipeline.reset()
    assert stand.pipeline.decision.reason is Reason.FRAME_TIMEOUT
