"""Closed-loop runs, without ROS."""

import json
from dataclasses import replace

import numpy as np
import pytest

from c4_core.command import Command
from c4_core.errors import InputError
from c4_follower.navigation.controller import ControlSettings
from c4_follower.states import State
from c4_pipeline.pipeline import Pipeline
from c4_sim.scenario import Scenario, names
from c4_sim.score import Score
from c4_tools.cli import main
from c4_tools.simulation.loop import settings_for, simulate


def run(scenario, seed=0, seconds=None, **values):
    """The score, and a (result, pose, distance) for each frame."""
    trial = scenario.trial(seed, [])
    trial = replace(trial, seconds=seconds or trial.seconds)
    pipeline = Pipeline(**settings_for(trial, values))
    score, log = Score(0.25, 1.5, pipeline.settings(ControlSettings).max_speed, 1 / 15), []
    for result in simulate(trial, pipeline, seed):
        score.add(trial.world, result.target_position)
        log.append(
            (replace(result, frame=None, scene=None), trial.world.robot.pose, trial.world.distance)
        )
    return score.record, log


def custom(path, **fields):
    return Scenario(
        "test", {"path": path}, **{"jitter": 0, "speed": 0.8, "camera_height": 0.8} | fields
    )


@pytest.mark.parametrize("name", names())
def test_every_scenario_is_long_enough_and_varies_with_its_seed(name):
    blank = [[np.full((9, 3, 4), 255, np.uint8)]]
    trials = [Scenario.load(name).trial(seed, blank) for seed in range(10)]
    assert all(trial.seconds >= 20 for trial in trials)
    assert all(np.hypot(*np.diff(t.world.walkers[0].path, axis=0).T).sum() >= 10 for t in trials)
    assert len({(trial.speed, trial.camera_height) for trial in trials}) == 10


def test_hard_scenarios_succeed_where_the_baseline_fails(tmp_path):
    def records(*words):
        assert main(["sim", *words, "--json", str(tmp_path / "runs.json")]) == 0
        return json.loads((tmp_path / "runs.json").read_text())

    hard = "corner", "crossing_stranger", "doorway", "similar_stranger", "small_obstacle", "crowd"
    assert [run["success"] for run in records(*hard)] == [True] * len(hard)
    assert not any(
        run["success"] for run in records("similar_stranger", "small_obstacle", "--baseline")
    )


def test_a_low_camera_keeps_one_track_down_to_legs_and_the_robot_stands_still():
    record, log = run(replace(Scenario.load("approach"), camera_height=0.5), seconds=8)
    assert {result.decision.target for result, _, _ in log[10:]} == {1}
    assert min(distance for _, _, distance in log) < 0.65
    assert not any(result.decision.command.linear for result, _, distance in log if distance < 1.3)
    assert record["success"]


def test_a_target_who_stands_while_others_pass_is_kept_with_no_hunting():
    passers = [
        {"path": [[2.3, 4 * side, wait], [2.3, -5 * side]]} for side, wait in [(1, 0), (-1, 5)]
    ]
    record, log = run(custom([[1.5, 0]], strangers=passers), seconds=16)
    assert record["success"]
    assert {result.decision.command for result, _, _ in log[30:]} == {Command()}


def test_it_stops_before_a_drop():
    record, log = run(custom([[2.5, 0], [9, 0]], drop_x=5.0), seconds=13)
    assert record["contacts"] == 0
    assert log[-1][0].decision.state is State.BLOCKED
    assert 4 < log[-1][1].x < 4.7


def test_a_search_goes_the_way_that_the_target_left_and_then_ends():
    screen = [[3, 0.8], [3, 8.9]], [[3, -0.8], [3, -8.9]]
    scenario = custom([[2.5, 0], [3.7, 0], [3.7, 16]], walls=screen, room=[-5, -4, 9, 4], speed=2.0)
    _, log = run(scenario, seconds=15, max_speed=0.5)
    states = [result.decision.state for result, _, _ in log]
    side = np.sign(scenario.trial(0, []).world.walkers[0].path[-1, 1])
    assert max(side * pose.yaw for _, pose, _ in log) > 0.8
    assert states.count(State.SEARCHING) <= 8.1 * 15
    assert (states[-1], log[-1][0].decision.command) == (State.LOST, Command())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("targt: {path: [[2, 0]]}", "did you mean target"),
        ("target: {path: [[2]]}", "`path` must be"),
        ("target: {path: [[2, 0], [9, 0]], speed: 9}", "0.1 to 2.4"),
        ("target: {path: [[2, 0, 9999]]}", "would last over"),
    ],
)
def test_a_bad_scenario_names_its_cause(tmp_path, text, cause):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        Scenario.load(str(tmp_path / "mine.yaml"))


@pytest.mark.parametrize(
    ("place", "view"), [((0.25, 0), 1.14), ((0.15, 0.08), 0.96), ((0, 0), 0.68), ((-0.2, 0), 1.5)]
)
def test_a_camera_off_centre_or_narrow_drives_on_a_clear_floor_but_not_over_a_drop(place, view):
    fields = {"camera_place": place, "field_of_view": view, "camera_height": 0.6, "drop_x": 6}
    _, log = run(custom([[3.6, 0.2], [11, 0.2]], **fields), seconds=13)
    assert 5 < log[-1][1].x < 6 - 0.25
