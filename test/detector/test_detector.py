import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import figure, rig, standing, true_box

from c4_core.boxes import clipped, iou
from c4_core.errors import InputError
from c4_detector import Detector, cutoff, scoring
from c4_detector.c4 import kernels
from c4_detector.c4.pyramid import Pyramid
from c4_detector.c4.window import Window
from c4_detector.dataset import load_photos, read_image
from c4_detector.hhm.cascade import BoostedCascade
from c4_detector.search import Search
from c4_follower.tracking.track import WEAK_SCORE


@pytest.fixture(scope="module", params=["c4", "default", "hhm"])
def detector(request):
    return Detector.load(request.param)


def finds(people, box):
    return iou(people, box).max(initial=0) > 0.5


@pytest.mark.usefixtures("_each_instruction_set")
@pytest.mark.parametrize("grey", [False, True])
def test_each_person_gets_one_tight_box(detector, grey):
    places = (3.0, 0.9), (4.5, -0.3), (6.5, -2.5)
    image = rig().frame(standing(*places)).image
    people = detector.detect(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if grey else image)
    assert len(people) == 3
    assert all(finds(people, true_box(*place)) for place in places)


def test_a_person_before_a_perfectly_flat_wall_is_the_best_box_and_can_start_a_track(detector):
    image, person = np.full((480, 640, 3), 170, np.uint8), cv2.resize(figure()[0], (125, 300))
    np.copyto(image[90:390, 200:325], person[..., :3], where=person[..., 3:] > 127)
    assert finds(detector.detect(image, 0.0)[:1], np.array([[210, 90, 105, 300]]))
    assert len(detector.detect(image, WEAK_SCORE)) == 1


def test_two_people_side_by_side_are_two_boxes():
    people = Detector.load().detect(rig().frame(standing((3.5, 0.28), (3.5, -0.28))).image)
    assert finds(people, true_box(3.5, 0.28))
    assert finds(people, true_box(3.5, -0.28))


def test_default_finds_someone_taller_than_the_frame():
    people = Detector.load().detect(rig().frame(standing((1.3, 0.1))).image)
    assert finds(people, clipped(true_box(1.3, 0.1), 640, 480))


@pytest.mark.parametrize("model", ["default", "hhm"])
def test_small_people_are_found_when_asked_for(model):
    image = rig().frame(standing((14.0, 1.0))).image
    assert finds(Detector.load(model, min_height=60).detect(image), true_box(14.0, 1.0))


@given(st.integers(0, 260), st.integers(0, 200), st.sampled_from([(), (1,), (3,)]))
def test_any_size_gives_sorted_scores_and_boxes_inside(detector, height, width, channels):
    image = np.random.default_rng(height).integers(0, 256, (height, width, *channels), np.uint8)
    people = detector.detect(image, threshold=0.0)
    assert people.shape[1] == 5
    assert (people >= 0).all()
    assert (people[:, :2] + people[:, 2:4] <= (width + 1e-6, height + 1e-6)).all()
    assert (np.diff(np.r_[1, people[:, 4]]) <= 0).all()


def test_a_4k_image_is_searched(detector):
    image = np.tile(rig().frame(standing()).image, (5, 6, 1))[:2160]
    image[1440:1920, 3200:] = rig().frame(standing((3.0, 0.5))).image
    assert finds(detector.detect(image), true_box(3.0, 0.5) + np.array([3200, 1440, 0, 0]))


def test_a_strided_image_gives_the_same_people(detector):
    image = rig().frame(standing((3.0, 0.5))).image
    padded = np.pad(image, [(0, 0), (0, 5), (0, 1)])[:, :-5, :3]
    np.testing.assert_array_equal(detector.detect(padded), detector.detect(image))


def test_hypotheses_limit_the_work_and_not_just_the_answer(detector, monkeypatch):
    image, pixels = rig().frame(standing((4.0, 1.0), (4.0, -1.0))).image, []
    sobel_census, scan = kernels.sobel_census, BoostedCascade.scan

    def counted_census(grey):
        pixels.append(grey.size)
        return sobel_census(grey)

    def counted_scan(self, cells, corners, *more):
        pixels.append((corners[2] - corners[0]) * (corners[3] - corners[1]))
        return scan(self, cells, corners, *more)

    monkeypatch.setattr(kernels, "sobel_census", counted_census)
    monkeypatch.setattr(BoostedCascade, "scan", counted_scan)
    assert len(detector.detect(image)) == 2
    whole = sum(pixels)
    loose = true_box(4.0, 1.0) * (1, 1, 1.15, 1.15) + (6, -20, 0, 0)
    people = detector.detect(image, hypotheses=loose)
    assert len(people) == 1
    assert finds(people, true_box(4.0, 1.0))
    assert sum(pixels) - whole < whole / 20
    assert not len(detector.detect(image, hypotheses=loose[:0]))


def test_a_strip_finds_those_in_it(detector):
    people = detector.detect(rig().frame(standing((4, 1.5), (4, -1.5))).image, strip=(0.5, 1))
    assert len(people) == 1
    assert finds(people, true_box(4, -1.5))


@given(st.floats(0, 500), st.floats(0, 150), st.floats(100, 320))
def test_some_window_lies_close_to_every_hypothesis(x, y, height):
    box = np.array([[x, y, 0.35 * height, height]])
    best = 0
    for level in Pyramid(np.zeros((480, 640), np.uint8)).levels(Window(), Search(100, box, None)):
        rows, columns = np.subtract(level.codes.shape, Window().span[::-1]) + 1
        corners = np.mgrid[0:columns:2, 0:rows:2].reshape(2, -1).T
        best = max(best, iou(level.boxes(corners), box).max())
    assert best > 0.7


@pytest.mark.parametrize(
    "image", [None, np.zeros((9, 9)), np.zeros((9, 9, 4), np.uint8), np.zeros((2, 9000), np.uint8)]
)
def test_what_is_not_a_usable_image_is_refused(detector, image):
    with pytest.raises(InputError, match="the image"):
        detector.detect(image)


def inria(data):
    return ((read_image(p.path), p.people) for p in load_photos(data / "inria_test"))


# Each limit is half a point from its figure in docs/performance.md.
@pytest.mark.parametrize(
    ("model", "max_miss_rate", "min_recall", "min_cut_off_recall"),
    [
        ("default", 0.136, 0.930, cutoff.CutOffRecall(without_head=0.870, without_legs=0.922)),
        ("hhm", 0.224, 0.871, None),  # these two need the whole body in view
        ("c4", 0.354, 0.824, None),
    ],
)
def test_a_model_keeps_its_accuracy(data, model, max_miss_rate, min_recall, min_cut_off_recall):
    detector = Detector.load(model)
    curve = scoring.score((detector.detect(image, 0.0), people) for image, people in inria(data))
    assert curve.miss_rate <= max_miss_rate
    assert curve.recall_at(1) >= min_recall
    if min_cut_off_recall:
        recall = cutoff.cut_off_recall(detector, inria(data), curve.threshold_at(cutoff.FPPI))
        assert recall.without_head >= min_cut_off_recall.without_head
        assert recall.without_legs >= min_cut_off_recall.without_legs
