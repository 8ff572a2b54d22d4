import re

import pytest
from conftest import ROOT

from c4_pipeline import InputError, Pipeline, Pose
from c4_pipeline.history import PoseHistory


def test_the_example_in_the_docs_follows_a_person(capsys):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)
    names = {}
    exec(example, names)
    assert capsys.readouterr().out.split()[:3] == ["following", "target_in_sight", "1"]
    assert 0.3 < names["result"].command.linear <= 0.5
    assert names["world"].robot.pose.x > 0.5


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"max_sped": 0.5}, "did you mean max_speed"),
        ({"max_speed": 9}, "must be 0 to 2.5 m/s"),
        ({"image_topic": "camera/image"}, "unknown setting image_topic"),
    ],
)
def test_a_bad_setting_is_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        Pipeline(**settings)


def test_settings_given_as_a_mapping_are_refused_and_not_lost():
    with pytest.raises(InputError, match="unknown stage max_speed"):
        Pipeline({"max_speed": 0.5})


def test_a_pose_is_interpolated_the_short_way_round_and_expires():
    history = PoseHistory()
    history.add(10.0, Pose(0, 0, 3.1))
    history.add(10.1, Pose(1, 0, -3.1))
    pose = history.for_frame(10.05)
    assert (pose.x, abs(pose.yaw)) == pytest.approx((0.5, 3.14159), abs=1e-4)
    assert history.for_frame(11) is None
