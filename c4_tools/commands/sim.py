"""`c4 sim`: closed-loop runs in the simulator, scored."""

import json
import multiprocessing
import os
from argparse import Namespace
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from c4_bringup import embedded
from c4_bringup.arguments import assignments, read_settings
from c4_bringup.settings import NODE_SETTINGS, LaunchSettings
from c4_core.arrays import Array
from c4_core.errors import InputError
from c4_follower.navigation.controller import ControlSettings
from c4_follower.navigation.safety import SafetySettings
from c4_io.drawing import draw_result, draw_text
from c4_io.footage import VideoFile, pictures_in
from c4_io.messages.cameras import CameraSettings
from c4_io.own_files import check_json_output
from c4_io.program import configure_libraries
from c4_pipeline.pipeline import Pipeline
from c4_sim.figures import read_cutout
from c4_sim.scenario import Scenario, names
from c4_sim.score import Score
from c4_tools.simulation.baseline import NearestFollower
from c4_tools.simulation.loop import RATE_HZ, settings_for, simulate


def run(options: Namespace) -> int:
    check_json_output(options.json, ["scenario", "seed"])
    values, _ = read_settings(assignments(options.settings), (*NODE_SETTINGS, LaunchSettings))
    environment = embedded.environment(options.profile or values.get("profile", "host"))
    os.environ.update(environment)  # for the workers
    if CameraSettings.pick(values).kind not in ("rgbd", "mono"):
        raise InputError("the simulator's camera is rgbd or mono")
    scenarios = [Scenario.load(name) for name in options.scenarios or names()]
    people = [read_cutout(path) for path in pictures_in(options.people)] if options.people else []
    for folder in filter(None, (options.video, options.json and options.json.parent)):
        folder.mkdir(parents=True, exist_ok=True)
    runs = [(scenario, seed) for scenario in scenarios for seed in options.seeds]
    run_one = partial(
        _run, values=values, people=people, baseline=options.baseline, videos=options.video
    )
    jobs, context = max(min(options.jobs, len(runs)), 1), multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(jobs, context, configure_libraries) as pool:
        records = list(tqdm(pool.map(run_one, runs), total=len(runs), leave=False, disable=None))
    if options.json:
        options.json.write_text(json.dumps(records, indent=1) + "\n")

    if environment:
        print(f"on a simulated embedded core, {embedded.slowdown():.1f} times slower than this one")
    print(
        f"{'simulated':22}{'success':>8}{'contacts':>10}{'wrong person':>14}{'distance error':>16}"
    )
    for scenario in scenarios:
        _print_row(scenario.name, [each for each in records if each["scenario"] == scenario.name])
    _print_row("all", records)
    return 0


def _run(
    job: tuple[Scenario, int],
    values: dict[str, Any],
    people: list[list[Array]],
    baseline: bool,
    videos: Path | None,
) -> dict[str, Any]:
    """Run one seed of a scenario, and return its score."""
    scenario, seed = job
    trial = scenario.trial(seed, people)
    pipeline = (NearestFollower if baseline else Pipeline)(**settings_for(trial, values))
    control, radius = (
        pipeline.settings(ControlSettings),
        pipeline.settings(SafetySettings).robot_radius,
    )
    score = Score(radius, control.follow_distance, control.max_speed, 1 / RATE_HZ)
    # Without the profile no time is charged, so that runs repeat exactly.
    slowdown = embedded.slowdown() if embedded.slowdown() > 1 else 0
    with closing(VideoFile((videos or Path()) / f"{scenario.name}_{seed}.mp4", RATE_HZ)) as video:
        for result in simulate(trial, pipeline, seed, values.get("camera") != "mono", slowdown):
            score.add(trial.world, result.target_position)
            if videos and result.frame:
                picture = draw_result(
                    result.frame, result, pipeline.mount.base_from_camera(result.robot_pose.pan)
                )
                draw_text(picture, f"simulated: {result.stamp:.1f} s", picture.shape[1], 18)
                video.write(picture)
    return {"scenario": scenario.name, "seed": seed, **score.record}


def _print_row(name: str, records: list[dict[str, Any]]) -> None:
    successes, contacts, wrong_s, error = (
        sum(each[key] for each in records)
        for key in ("success", "contacts", "wrong_person_s", "distance_error_m")
    )
    success = f"{successes}/{len(records)}"
    print(f"{name:22}{success:>8}{contacts:10}{wrong_s:12.1f} s{error / len(records):14.2f} m")
