"""Settings from arguments and parameter files, up to the processes' command lines."""

import pytest
import yaml
from conftest import ROOT

from c4_bringup.arguments import with_params_file
from c4_bringup.interface import OUTPUTS
from c4_bringup.launching import DECLARATIONS, plan
from c4_core.errors import InputError
from c4_core.settings import read_yaml
from c4_tools import reference


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"folow_distance": "2"}, "did you mean follow_distance"),
        ({"c4_folow_distance": "2"}, "did you mean follow_distance"),
        ({"max_speed": "fast"}, "must be a number"),
        ({"max_speed": "nan"}, "must be 0 to 2.5 m/s"),
        ({"max_speed": True}, "must be a number"),
        ({"autostart": "maybe"}, "true or false"),
        ({"camera": "lidar"}, "one of rgbd, stereo"),
        ({"model": "missing.npz"}, "neither a file nor"),
        ({"nodes": "detektor"}, "did you mean detector"),
        ({"qos_overrides./odom.reliability": "reliable"}, "must have the form"),
        ({"qos_overrides./odom.subscription.reliability": "fast"}, "one of reliable"),
        ({"calibration": ROOT / "config/follow.yaml"}, "not as camera_calibration writes it"),
        ({"bag": "missing"}, "does not exist"),
        ({"namespace": "my robot"}, "ROS name"),
        ({"params_file": "missing.yaml"}, "cannot read"),
    ],
)
def test_a_bad_setting_names_its_cause(arguments, cause):
    with pytest.raises(InputError, match=cause):
        plan(arguments)


def test_a_params_file_may_be_shared_and_arguments_win(tmp_path):
    (tmp_path / "robot.yaml").write_text(
        "robot1:\n  c4_follower:\n    ros__parameters: {max_speed: 2, follow_distance: 3}\n"
        "amcl:\n  ros__parameters: {max_particles: 5}\n"
    )
    words = (
        plan({"params_file": tmp_path / "robot.yaml", "max_speed": "0.4"}).processes[-1].arguments
    )
    assert words == ["--ros-args", "-p", "follow_distance:=3.0", "-p", "max_speed:=0.4"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "/**: {ros__parameters: {}}\nc4_folower: {ros__parameters: {max_speed: 1}}",
            "c4_follower",
        ),
        ("/**: {ros__parameters: {}, joy_button: 4}", "joy_button outside"),
        ("/**: {ros__parameters: {max_speed: 0.3, max_speed: 1}}", "max_speed is given twice"),
        ("/a/**: {ros__parameters: {}}\n/b/c4_tracker: {ros__parameters: {}}", "give namespace"),
    ],
)
def test_no_setting_in_a_file_is_silently_lost(tmp_path, text, cause):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        plan({"params_file": tmp_path / "a.yaml"})


def test_a_robot_takes_only_its_own_section_of_a_shared_file(tmp_path):
    sections = {"/r1/c4_follower": {"max_speed": 0.3}, "/r2/**": {"autostart": True}}
    sections["/**/c4_tracker"] = {"pan": True}
    tree = {name: {"ros__parameters": values} for name, values in sections.items()}
    (tmp_path / "a.yaml").write_text(yaml.safe_dump(tree))
    values = with_params_file({"params_file": tmp_path / "a.yaml", "namespace": "r1"})
    assert values == {"max_speed": 0.3, "pan": True, "namespace": "r1"}


def test_a_prefixed_argument_wins_in_either_order():
    expected = ["--ros-args", "-p", "max_speed:=0.3"]
    assert plan({"c4_max_speed": "0.3", "max_speed": "2"}).processes[0].arguments == expected
    assert plan({"max_speed": "2", "c4_max_speed": "0.3"}).processes[0].arguments == expected


def test_qos_overrides_may_be_nested_in_the_file(tmp_path):
    tree = {"qos_overrides": {"/scan": {"subscription": {"depth": 3}}}}
    (tmp_path / "a.yaml").write_text(yaml.safe_dump({"/**": {"ros__parameters": tree}}))
    words = plan({"params_file": tmp_path / "a.yaml"}).processes[0].arguments
    assert "qos_overrides./scan.subscription.depth:=3" in words


def test_rviz_shows_our_topics_in_our_namespace(monkeypatch, tmp_path):
    (tmp_path / "rviz2").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    _, file, *words = plan({"rviz": "true", "namespace": "r1"}).rviz_arguments
    assert "__ns:=/r1" in words
    displays = read_yaml(file)["Visualization Manager"]["Displays"]
    topics = {display["Topic"]["Value"] for display in displays if "Topic" in display}
    assert {"c4/markers", "c4/debug_image"} <= topics <= {*OUTPUTS, "scan"}


def test_the_simulator_cannot_be_pointed_at_a_real_base():
    words = (
        plan({"sim": "true", "namespace": "robot1", "cmd_vel_topic": "/cmd_vel"})
        .processes[-1]
        .arguments
    )
    assert "__ns:=/robot1/c4_sim" in words
    assert not any("/cmd_vel" in word for word in words)


def test_the_example_file_holds_the_defaults():
    defaults = {name: declaration.default for name, declaration in DECLARATIONS.items()}
    example = with_params_file({"params_file": ROOT / "config/follow.yaml"})
    assert example
    assert example.items() <= defaults.items()


@pytest.mark.parametrize(("name", "page"), reference.PAGES.items())
def test_the_reference_pages_are_current(name, page):
    assert (ROOT / "docs" / name).read_text("utf-8") == page(), "run `make reference`"
