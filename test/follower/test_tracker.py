"""The particle filter and the tracker, on synthetic measurements."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from c4_core.pose import Pose
from c4_core.rows import APPEARANCE, DETECTION, HYPOTHESIS, rows
from c4_follower.mount import MountSettings
from c4_follower.robot_pose import RobotPose
from c4_follower.tracking.measurements import measure
from c4_follower.tracking.particles import POSITION_NOISE, Covariance, ParticleFilter
from c4_follower.tracking.tracker import Tracker, TrackerSettings

DESCRIPTORS = np.random.default_rng(0).normal(0, 0.4, (3, APPEARANCE))
NO_HYPOTHESES = rows(HYPOTHESIS)


def seen(dtype, *places, **columns):
    """One row of `dtype` at each place, each with a descriptor of its own."""
    columns |= {"box": (0, 0, 9, 9), "position": np.reshape(places, (-1, 2))}
    return rows(dtype, len(places), **{"appearance": DESCRIPTORS[: len(places)]} | columns)


def detected(*places, **columns):
    return seen(DETECTION, *places, range_sigma=0.1, score=0.9, **columns)


def tracker(pan=False):
    return Tracker(TrackerSettings(), MountSettings(pan=pan))


def test_the_particle_filter_agrees_with_a_kalman_filter_on_a_linear_case():
    kalman = pytest.importorskip("filterpy.kalman").KalmanFilter(4, 2)
    dt, rng = 0.1, np.random.default_rng(0)
    kalman.F = np.kron([[1, dt], [0, 1]], np.eye(2))
    kalman.H, kalman.R = np.eye(2, 4), 0.04 * np.eye(2)
    kalman.Q = dt * np.kron([[dt * dt / 4 + POSITION_NOISE**2, dt / 2], [dt / 2, 1]], np.eye(2))
    kalman.x, kalman.P = np.zeros(4), np.diag([0.04, 0.04, 1, 1])
    covariance = Covariance(0.04, 0, 0.04)
    ours = ParticleFilter((0, 0), covariance, random.Random(0), 4000)
    for step in range(1, 40):
        measured = np.array([0.8, -0.3]) * step * dt + rng.normal(0, 0.15, 2)
        kalman.predict()
        kalman.update(measured)
        ours.predict(dt, 1.0)
        ours.update(measured, covariance)
        estimate = ours.estimate
        assert_allclose((estimate.x, estimate.y), kalman.x[:2], atol=0.03)
        assert_allclose((estimate.vx, estimate.vy), kalman.x[2:], atol=0.15)
    assert_allclose((estimate.xx, estimate.yy), kalman.P.diagonal()[:2], rtol=0.2)


@given(st.sampled_from([5, 15, 30, 60]), st.floats(-1.2, 1.2), st.floats(-1, 1))
def test_a_standing_person_stands_whatever_the_robot_the_neck_and_the_frame_rate_do(
    rate, turn, pan_rate
):
    follow, robot = tracker(pan=True), Pose()
    for stamp in np.arange(2 * rate) / rate:
        robot, pan = robot @ Pose(0.8 / rate, 0, turn / rate), pan_rate * stamp
        place = (robot @ Pose(yaw=pan)).inverse().apply(np.array([4.0, 1.0]))
        tracks = follow.update(stamp, detected(place), NO_HYPOTHESES, RobotPose(robot, pan))
    assert tracks["id"].tolist() == [1]
    assert_allclose(robot.apply(tracks["position"]), [[4, 1]], atol=0.08)
    assert np.hypot(*tracks["velocity"][0]) < 0.25


def test_ids_survive_a_crossing_and_an_outlier():
    follow = tracker()
    for frame in range(60):
        left = -2 + frame / 15
        places = (3, left), (3.3, -left) if frame != 12 else (6, 3)
        tracks = follow.update(frame / 15, detected(*places), NO_HYPOTHESES, RobotPose(Pose()))
    assert tracks["id"].tolist() == [1, 2]
    assert_allclose(tracks["position"], places, atol=0.1)
    assert_allclose(tracks["velocity"], [[0, 1], [0, -1]], atol=0.25)


def test_depth_carries_a_track_but_starts_none_and_never_takes_it_onto_a_pillar():
    follow, pillar = tracker(), (1.5, 0.5)
    for frame in range(90):
        person = (max(3 - frame / 15, 1.5), 0)
        standing = [person, pillar] if frame < 60 else [pillar]
        hypotheses = seen(HYPOTHESIS, *standing, appearance=DESCRIPTORS[0])
        detections = detected(person) if frame < 5 else detected()
        tracks = follow.update(frame / 15, detections, hypotheses, RobotPose(Pose()))
        if frame == 59:
            assert (tracks["id"].tolist(), tracks["unseen_s"].tolist()) == ([1], [0])
    assert not len(tracks)


def test_a_hypothesis_within_rounding_of_a_detection_is_not_measured_twice():
    hypotheses = seen(HYPOTHESIS, (3.0001, 0.4999), (3, -0.5), (2.9999, 1.5))
    measurements, descriptors = measure(detected((3, 1.5), (3, 0.5)), hypotheses, Pose())
    assert [measurement.detected for measurement in measurements] == [True, True, False]
    assert measurements[2].position == (3, -0.5)
    assert_allclose(descriptors[2], DESCRIPTORS[1], atol=1e-6)


def test_a_missed_track_reads_as_unseen_even_when_the_stamp_repeats():
    follow = tracker()
    for stamp in 0.0, 0.1, 0.2:
        follow.update(stamp, detected((3, 1), (3, -1)), NO_HYPOTHESES, RobotPose(Pose()))
    tracks = follow.update(0.2, detected((3, 1)), NO_HYPOTHESES, RobotPose(Pose()))
    assert tracks["id"].tolist() == [1, 2]
    assert tracks["unseen_s"][0] == 0
    assert tracks["unseen_s"][1] > 0


def test_someone_who_comes_back_gets_their_id_back_and_a_stranger_does_not():
    follow = tracker()
    for frame in range(75):
        if frame < 15:
            detections = detected((3, 0))
        elif frame <= 60:
            detections = detected()
        else:
            detections = detected((3, 1), (3, 0))
        tracks = follow.update(frame / 15, detections, NO_HYPOTHESES, RobotPose(Pose()))
    left_by_id = dict(zip(tracks["id"].tolist(), tracks["position"][:, 1].round(), strict=True))
    assert left_by_id == {1: 1, 2: 0}
