"""What an include takes from the including file's scope. These need no launch package."""

from pathlib import Path

import pytest
import yaml

from c4_bringup.inheritance import Scope, is_run_directly, resolve
from c4_bringup.launching import plan
from c4_core.errors import InputError

NOT_STARTED = {"autostart": False}


@pytest.fixture
def params(tmp_path):
    """Writes a parameter file from its sections, and returns the path."""

    def write(sections):
        tree = {selector: {"ros__parameters": values} for selector, values in sections.items()}
        (tmp_path / "params.yaml").write_text(yaml.safe_dump(tree))
        return str(tmp_path / "params.yaml")

    return write


def inherited(**arguments):
    return resolve(Scope(arguments))


def passed(**arguments):
    return resolve(Scope(arguments, passed=set(arguments)))


@pytest.mark.parametrize("given", [inherited, passed])
@pytest.mark.parametrize("value", ["true", "True", "1"])
def test_autostart_is_ignored_and_the_log_says_how_to_pass_it(given, value):
    resolution = given(autostart=value)
    assert resolution.arguments == NOT_STARTED
    assert "c4_autostart" in resolution.warnings[0]


def test_a_prefixed_argument_wins():
    resolution = inherited(autostart="False", c4_autostart="True", max_speed="2", c4_max_speed="0")
    assert resolution.arguments == {"autostart": "True", "max_speed": "0"}
    assert not resolution.warnings


def test_an_empty_argument_is_not_given():
    assert inherited(c4_max_speed="", max_speed="0.3").arguments["max_speed"] == "0.3"


@pytest.mark.parametrize("given", [inherited, passed])
def test_unprefixed_settings_are_still_taken(given):
    arguments = {"max_speed": "0.3", "camera": "zed", "model": "hhm", "namespace": "r1"}
    arguments |= {"use_sim_time": "True", "qos_overrides./scan.subscription.depth": "3"}
    resolution = given(**arguments, map="office.yaml")
    assert resolution.arguments == arguments | NOT_STARTED
    assert resolution.inherited == (arguments if given is inherited else {})


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("model", "burger"),
        ("model", __file__),
        ("camera", "True"),
        ("profile", "640x480x30"),
        ("nodes", "amcl,map_server"),
        ("composed", "container"),
        ("threshold", "50"),
        ("min_height", "0.1"),
        ("calibration", "true"),
        ("rviz", "nav2.rviz"),
        ("bag", "false"),
    ],
)
def test_another_packages_use_of_a_common_word_does_no_harm(name, value):
    resolution = inherited(**{name: value}, c4_autostart="true")
    assert resolution.arguments == {"autostart": "true"}
    assert f"c4_{name}" in resolution.warnings[0]


def test_a_robots_model_does_no_harm_when_it_is_handed_on():
    assert passed(model="robot.urdf").arguments == NOT_STARTED


def test_gazebos_sim_switch_does_not_start_our_simulator():
    resolution = inherited(sim="true", use_sim_time="true", c4_autostart="true")
    assert resolution.arguments == {"use_sim_time": "true", "autostart": "true"}


def test_our_simulator_waits_for_an_enable_in_an_include():
    assert "autostart:=false" in plan(inherited(sim="true").arguments).processes[-1].arguments


@pytest.mark.parametrize(
    "scope",
    [
        Scope({"bag": "missing"}),
        Scope({"sim": "ture"}),
        Scope({"params_file": "missing.yaml"}),
        Scope({"max_sped": "0.3"}, passed={"max_sped"}),
        Scope({"namespace": "r1"}, pushed_namespace="/r2"),
    ],
)
def test_nothing_starts_by_itself_if_what_was_ignored_may_have_been_ours(scope):
    scope.arguments["c4_autostart"] = "true"
    resolution = resolve(scope)
    assert resolution.arguments["autostart"] is False
    assert "c4/enable" in resolution.warnings[-1]


@pytest.mark.parametrize(
    ("given", "arguments", "cause"),
    [
        (inherited, {"max_speed": "fast"}, "must be a number"),
        (inherited, {"c4_max_sped": "0.3"}, "did you mean max_speed"),
        (inherited, {"c4_model": "burger"}, "neither a file"),
        (inherited, {"c4_params_file": "missing.yaml"}, "cannot read"),
        (passed, {"c4_speed": "0.3"}, "unknown setting speed"),
        (passed, {"camera": "realsens"}, "must be one of"),
        (passed, {"model": "missing.npz"}, "neither a file"),
        (passed, {"params_file": "missing.yaml"}, "cannot read"),
        (passed, {"bag": "missing"}, "does not exist"),
    ],
)
def test_a_mistake_that_is_plainly_ours_is_refused(given, arguments, cause):
    with pytest.raises(InputError, match=cause):
        plan(given(**arguments).arguments)


def test_the_including_file_may_have_its_own_c4_variables():
    assert inherited(c4_launch_dir="/opt").arguments == NOT_STARTED


@pytest.mark.parametrize("given", [inherited, passed])
@pytest.mark.parametrize(
    "sections",
    [
        {"amcl": {"max_particles": 5}, "lifecycle_manager": {"autostart": True}},
        {"/**": {"autostart": True}},
        {"/**": {"autostart": True, "bond_timeout": 4.0, "base_frame_id": "base"}},
        {"/**": {"max_speed": 2.0, "robot_radius": 0.1, "alpha1": 0.2, "alpha2": 0.2}},
        {"/**": {"model": "burger"}},
        {"/a/**": {"alpha1": 0.2}, "/b/**": {"alpha1": 0.3}},
    ],
)
def test_another_packages_params_file_does_no_harm(params, given, sections):
    resolution = given(params_file=params(sections))
    assert resolution.arguments == NOT_STARTED
    assert "c4_params_file" in resolution.warnings[0]


@pytest.mark.parametrize("text", ["a: {ros__parameters: {b: 1, b: 2}}", "- topic: scan", "b: 1"])
def test_another_packages_file_need_not_keep_our_rules(tmp_path, text):
    (tmp_path / "other.yaml").write_text(text)
    assert inherited(params_file=str(tmp_path / "other.yaml")).arguments == NOT_STARTED


def test_a_shared_section_may_only_make_the_robot_more_cautious(params):
    values = {"max_speed": 0.3, "robot_radius": 0.1, "cmd_vel_topic": "nav", "alpha1": 0.2}
    resolution = inherited(params_file=params({"/**": values}))
    assert resolution.arguments == {"max_speed": 0.3} | NOT_STARTED
    assert any("ignored cmd_vel_topic, robot_radius" in line for line in resolution.warnings)


@pytest.mark.parametrize(
    ("argument", "selector", "starts"),
    [
        ("params_file", "/**", False),
        ("params_file", "c4_follower", True),
        ("c4_params_file", "/**", True),
    ],
)
def test_autostart_in_a_file_counts_only_if_it_is_addressed_to_c4(
    params, argument, selector, starts
):
    path = params({selector: {"autostart": True, "max_speed": 0.3}, "amcl": {"alpha1": 0.2}})
    resolution = inherited(**{argument: path}, autostart="true")
    assert resolution.arguments == {"max_speed": 0.3, "autostart": starts}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("/**: {ros__parameters: {max_sped: 0.3}}", "did you mean max_speed"),
        ("/**: {ros__parameters: {max_speed: 9}}", "max_speed must be"),
        ("/**: {ros__parameters: {max_speed: 0.3, max_speed: 1}}", "given twice"),
        ("c4_follower: {ros__parameters: {speed: 0.3}}", "unknown setting speed"),
        ("c4_folower: {ros__parameters: {max_speed: 0.3}}", "did you mean c4_follower"),
        ("/r2/c4_follower: {ros__parameters: {max_speed: 0.3}}", "has no `ros__parameters`"),
        ("max_speed: 0.3", "max_speed outside"),
        ("/**: {ros__parameters: {max_speed: 0.3", "cannot read"),
    ],
)
def test_no_setting_in_an_inherited_file_of_ours_is_lost(tmp_path, text, cause):
    (tmp_path / "ours.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        plan(inherited(params_file=str(tmp_path / "ours.yaml"), namespace="r1").arguments)


def test_a_passed_file_that_is_mostly_ours_is_checked_in_full(params):
    path = params({"/**": {"camera": "zed", "pan": True, "speed_limit": 0.3}})
    with pytest.raises(InputError, match="unknown setting speed_limit"):
        plan(passed(params_file=path).arguments)


def test_an_inherited_value_that_replaces_one_in_our_file_is_reported(params):
    resolution = inherited(c4_params_file=params({"/**": {"max_speed": 0.3}}), max_speed="2")
    assert "max_speed:=2 replaces 0.3" in resolution.warnings[0]


@pytest.mark.parametrize("namespace", ["", "r2", "/r2"])
def test_a_pushed_namespace_is_used_once_and_chooses_the_files_section(params, namespace):
    path = params({"/r1/**": {"max_speed": 0.9}, "/r2/**": {"max_speed": 0.3}})
    scope = Scope({"params_file": path, "namespace": namespace}, pushed_namespace="/r2")
    arguments = plan(resolve(scope).arguments).processes[0].arguments
    assert {"__ns:=/r2", "max_speed:=0.3"} <= set(arguments)


def test_parameters_that_are_set_on_every_node_keep_the_same_rules(params):
    path = params({"/**": {"autostart": True, "stop_margin": 0.5}})
    parameters = [("autostart", True), ("use_sim_time", True), ("alpha1", 0.2), path]
    arguments = resolve(Scope({}, global_parameters=parameters)).arguments
    assert arguments == {"use_sim_time": True, "stop_margin": 0.5} | NOT_STARTED


@pytest.mark.parametrize(
    ("command", "direct"),
    [
        ("launch c4_bringup follow.launch.py autostart:=true", True),
        ("launch -n /ws/share/c4_bringup/launch/follow.launch.py", True),
        ("launch my_robot follow.launch.py", False),
        ("launch c4_bringup other.launch.py", False),
        ("launch /home/me/follow.launch.py", False),
        ("launch robot.xml inner:=/ws/share/c4_bringup/launch/follow.launch.py", False),
        ("/ws/share/c4_bringup/launch/follow.launch.py", False),
    ],
)
def test_only_our_own_file_as_the_target_is_a_direct_run(command, direct):
    ours = Path("/ws/share/c4_bringup/launch/follow.launch.py")
    assert is_run_directly(["ros2", *command.split()], ours) == direct
