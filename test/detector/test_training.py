import json

import cv2
import numpy as np
import pytest
from scenes import rig, standing, true_box

from c4_core.boxes import iou
from c4_detector import Detector
from c4_detector.c4 import kernels
from c4_detector.dataset import load_photos
from c4_detector.hhm.cascade import BoostedCascade
from c4_detector.hhm.matrices import hierarchy
from c4_detector.training.cnn.augmentation import Augmenter
from c4_detector.training.examples import Example
from c4_detector.training.hhm.samples import WindowSamples
from c4_detector.training.recipe import Recipe
from c4_tools.cli import main

svm = pytest.importorskip("sklearn.svm")
QUICK = "bootstrap_rounds:=2", "bootstrap_negatives:=300", "hik_negatives:=500", "hold_out:=3"
QUICK_HHM = (
    *("--recipe", "hhm", "hold_out:=3", "hhm_levels:=4", "hhm_blocks:=6"),
    *("hhm_positives:=60", "hhm_negatives:=300"),
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root, rng = tmp_path_factory.mktemp("photos"), np.random.default_rng(0)
    (root / "images").mkdir()
    coco = {"images": [], "annotations": [], "categories": [{"id": 7, "name": "person"}]}
    for number in range(24):
        place = rng.uniform(2.5, 7), rng.uniform(-1, 1)
        cv2.imwrite(str(root / f"images/{number}.jpg"), rig().frame(standing(place)).image)
        x, y, w, h = box = true_box(*place)[0].tolist()
        label = {"bbox": box, "segmentation": [[x, y, x + w, y, x + w, y + h, x, y + h]]}
        coco["images"].append({"id": number, "file_name": f"{number}.jpg"})
        coco["annotations"].append({"image_id": number, "category_id": 7, **label})
    (root / "annotations.json").write_text(json.dumps(coco))
    return root


def best_overlap(model):
    people = Detector.load(model).detect(rig().frame(standing((3.7, 1.4))).image, 0.0)
    return iou(people, true_box(3.7, 1.4))[0, 0]


@pytest.mark.parametrize("recipe", [QUICK, QUICK_HHM], ids=["c4", "hhm"])
def test_training_is_seeded_and_its_model_finds_people(recipe, folder, tmp_path, capsys):
    for name in "ab":
        assert main(["train", str(folder), "--out", str(tmp_path / name), *recipe]) == 0
    first, second = np.load(tmp_path / "a"), np.load(tmp_path / "b")
    assert all(np.array_equal(first[key], second[key]) for key in first)
    assert best_overlap(tmp_path / "a") > 0.5
    plot = tmp_path / "curve.png"
    assert main(["eval", str(folder), "--model", str(tmp_path / "a"), "--plot", str(plot)]) == 0
    assert "24 people in 24 photos: 100.0% found" in capsys.readouterr().out
    assert cv2.imread(str(plot)).std() > 0


def test_the_hik_solver_agrees_with_scikit_learn():
    from c4_detector.training.c4.svm import fit_hik

    rng = np.random.default_rng(0)
    rates = rng.uniform(0.5, 2, kernels.BINS) * rng.uniform(0.9, 1.1, (2, 1, kernels.BINS))
    counts = rng.poisson(rates, (2, 60, kernels.BINS)).astype(np.uint16)
    fitted, fresh = counts[:, :40].reshape(80, -1), counts[:, 40:].reshape(40, -1)

    def gram(rows):
        return np.array([np.minimum(row, fitted).sum(axis=1) for row in rows], float)

    reference = svm.SVC(kernel="precomputed", C=0.01).fit(gram(fitted), np.arange(80) < 40)
    ours = fit_hik(fitted[:40], fitted[40:], Recipe(hik_cost=0.01), epochs=60)
    np.testing.assert_allclose(
        ours.margins(fresh), reference.decision_function(gram(fresh)), atol=0.05
    )


def test_boxes_stay_on_people_through_every_augmentation(folder):
    augmenter = Augmenter(
        [Example.read(photo) for photo in load_photos(folder)], np.random.default_rng(0)
    )
    detector, hits = Detector.load(min_height=60), []
    for view in (augmenter.sample() for _ in range(80)):
        hits += list(iou(view.people, detector.detect(view.image, 0.1)).max(1, initial=0) > 0.5)
    assert np.mean(hits) > 0.6


def test_the_refined_kind_trains(folder, tmp_path):
    pytest.importorskip("torch", reason="PyTorch is in the train extra")
    arguments = ["train", str(folder), "--recipe", "default", "--out", str(tmp_path / "m"), *QUICK]
    assert main([*arguments, "views:=2000"]) == 0
    assert best_overlap(tmp_path / "m") > 0.5


def test_tuning_on_empty_footage_unlearns_a_mannequin_and_keeps_people(tmp_path):
    pytest.importorskip("torch", reason="PyTorch is in the train extra")
    mannequin = cv2.cvtColor(rig().frame(standing((3, 0))).image, cv2.COLOR_BGR2GRAY)[::2, ::2]
    cv2.imwrite(str(tmp_path / "site.png"), mannequin)
    arguments = [
        "train",
        "--tune",
        "default",
        "--empty",
        str(tmp_path),
        "--out",
        str(tmp_path / "m"),
    ]
    assert main([*arguments, "tuning_views:=100"]) == 0
    assert len(Detector.load().detect(mannequin)) == 1
    assert len(Detector.load(tmp_path / "m").detect(mannequin)) == 0
    assert best_overlap(tmp_path / "m") > 0.5


@pytest.mark.parametrize(("contrast", "negatives"), [(12, range(29, 31)), (60, range(31))])
def test_a_level_scores_as_the_scan_does_and_passes_the_share_asked_for(contrast, negatives):
    from c4_detector.training.hhm.boosting import with_level

    rng = np.random.default_rng(0)
    windows = rng.integers(0, 60, (400, 12, 10, 8), np.uint8)
    windows[:100, 4:8, 2:6, 3] += contrast
    samples = WindowSamples(list(windows[:100]), list(windows[100:]))
    cascade = with_level(BoostedCascade.untrained((10, 12)), samples, 3, 0.1, Recipe(), rng)
    scans = [cascade.scan(hierarchy(window), (0, 0, 1, 1))[1] for window in windows]
    passed = np.array([len(scores) for scores in scans], bool)
    assert passed[:100].mean() > 0.9
    assert passed[100:].sum() in negatives
    learners = zip(cascade.blocks, cascade.weights, cascade.vote_parameters, strict=True)
    scores = sum(samples.votes(*learner) for learner in learners)
    np.testing.assert_allclose(np.concatenate(scans), scores[passed], atol=1e-4)
