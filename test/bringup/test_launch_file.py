"""The launch file under the real `ros2 launch`, run directly and included.

Most tests install a script in place of the node executables, which records its arguments.
"""

import json
import os
import signal
import subprocess
import time
from contextlib import suppress
from shutil import which

import pytest
import yaml
from conftest import ROOT

REASON = "ROS's launch packages are in no package registry"
pytest.importorskip("launch_ros", reason=REASON)
pytestmark = pytest.mark.skipif(not which("ros2"), reason=REASON)

TIMEOUT_S = 60
RECORDER = """
import json, os, signal, sys
signal.signal(signal.SIGINT, signal.SIG_DFL)
name = os.path.basename(sys.argv[0])
with open(os.environ["RUNS"], "a") as log:
    run = {"name": name, "pid": os.getpid(), "arguments": sys.argv[1:], "tag": os.getenv("TAG")}
    log.write(json.dumps(run) + "\\n")
if name in os.environ:
    sys.exit(int(os.environ[name]))
signal.pause()
"""
NAV2 = """<launch>
  <arg name="autostart" default="True"/>
  <arg name="use_sim_time" default="{use_sim_time}"/>
  <arg name="namespace" default="{namespace}"/>
  <arg name="params_file" default="{folder}/nav2.yaml"/>
  <arg name="model" default="{folder}/robot.urdf"/>
  <log message="nav2 has $(var autostart) $(var params_file) $(var model)"/>
</launch>"""
NAV2_PARAMETERS = {
    "/**": {"ros__parameters": {"autostart": True, "bond_timeout": 4.0}},
    "amcl": {"ros__parameters": {"max_particles": 5}},
}
PYTHON_WRAPPER = """
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch.launch_description_sources import AnyLaunchDescriptionSource

def generate_launch_description():
    return LaunchDescription([
        IncludeLaunchDescription(AnyLaunchDescriptionSource(path), launch_arguments=given.items())
        for path, given in {includes!r}
    ])
"""


class Workspace:
    """An install folder that holds c4_bringup, and the launches that run from it."""

    def __init__(self, folder):
        self.folder = folder
        self.ours = self.add_package("c4_bringup") / "follow.launch.py"
        self.ours.symlink_to(ROOT / "launch/follow.launch.py")
        self.executables = folder / "lib/c4_bringup"
        self.executables.mkdir(parents=True)
        for script in (ROOT / "scripts").glob("c4_*"):
            (self.executables / script.name).write_text(RECORDER)
            (self.executables / script.name).chmod(0o755)
        self.write("runs", "")
        self.write("nav2.yaml", yaml.safe_dump(NAV2_PARAMETERS))
        self.write("robot.urdf", "<robot/>")
        self.process = None

    def add_package(self, name):
        self.write(f"share/ament_index/resource_index/packages/{name}", "")
        (self.folder / "share" / name / "launch").mkdir(parents=True)
        return self.folder / "share" / name / "launch"

    def use_real_nodes(self):
        for script in self.executables.iterdir():
            script.write_text((ROOT / "scripts" / script.name).read_text())

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def nav2(self, namespace="", use_sim_time="False"):
        text = NAV2.format(folder=self.folder, namespace=namespace, use_sim_time=use_sim_time)
        return self.write("nav2.xml", text)

    def wrapper(self, form, *includes):
        """A launch file that includes each (path, arguments) in turn."""
        includes = [(str(path), given) for path, given in includes]
        if form == "py":
            return self.write("wrapper.launch.py", PYTHON_WRAPPER.format(includes=includes))
        if form == "xml":
            return self.xml(*(include_xml(path, **given) for path, given in includes))
        actions = []
        for path, given in includes:
            include = {"file": path}
            if given:
                include["arg"] = [{"name": name, "value": value} for name, value in given.items()]
            actions.append({"include": include})
        return self.write("wrapper.launch.yaml", yaml.safe_dump({"launch": actions}))

    def xml(self, *actions):
        return self.write("wrapper.launch.xml", f"<launch>{''.join(actions)}</launch>")

    def launch(self, *words, **environment):
        """Start `ros2 launch`. `c4_NAME="70"` makes that recorder exit with that status."""
        environment |= {
            "AMENT_PREFIX_PATH": f"{self.folder}:{os.environ['AMENT_PREFIX_PATH']}",
            "ROS_LOG_DIR": str(self.folder / "log"),
            "RUNS": str(self.folder / "runs"),
            "PYTHONUNBUFFERED": "1",
        }
        with (self.folder / "output").open("w") as output:
            self.process = subprocess.Popen(
                ["ros2", "launch", "--noninteractive", *map(str, words)],
                env=os.environ | environment,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    @property
    def output(self):
        return (self.folder / "output").read_text()

    @property
    def runs(self):
        return [json.loads(line) for line in (self.folder / "runs").read_text().splitlines()]

    def wait_for_runs(self, count):
        deadline = time.monotonic() + TIMEOUT_S
        while len(self.runs) < count:
            assert self.process.poll() is None, self.output
            assert time.monotonic() < deadline, self.output
            time.sleep(0.05)
        return self.runs

    def settings(self, count=1):
        """The `name:=value` arguments of each process, once `count` run, in order of namespace."""
        settings = [assignments_of(run) for run in self.wait_for_runs(count)]
        return sorted(settings, key=lambda values: values.get("__ns", ""))

    def exit_status(self):
        return self.process.wait(TIMEOUT_S)

    def close(self):
        self.process.send_signal(signal.SIGINT)
        try:
            self.process.wait(TIMEOUT_S)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)


def include_xml(path, **arguments):
    tags = [f'<arg name="{name}" value="{value}"/>' for name, value in arguments.items()]
    return f'<include file="{path}">{"".join(tags)}</include>'


def assignments_of(run):
    pairs = [word.split(":=", 1) for word in run["arguments"] if ":=" in word]
    assert len(dict(pairs)) == len(pairs), "a name is given twice"
    return dict(pairs)


@pytest.fixture
def workspace(tmp_path):
    workspace = Workspace(tmp_path)
    yield workspace
    workspace.close()


every_form = pytest.mark.parametrize("form", ["xml", "yaml", "py"])


@pytest.mark.parametrize(("composed", "count"), [("true", 2), ("false", 5)])
def test_the_launch_file_starts_each_process(workspace, composed, count):
    workspace.launch("c4_bringup", "follow.launch.py", "sim:=true", f"composed:={composed}")
    assert len({run["name"] for run in workspace.wait_for_runs(count)}) == count
    workspace.process.send_signal(signal.SIGINT)
    assert workspace.exit_status() == 0
    assert len(workspace.runs) == count


@pytest.mark.parametrize("by_path", [False, True])
def test_run_directly_it_obeys_autostart_and_the_prefix(workspace, by_path):
    target = [workspace.ours] if by_path else ["c4_bringup", "follow.launch.py"]
    workspace.launch(*target, "autostart:=true", "c4_max_speed:=0.3", "max_speed:=2")
    assert workspace.settings() == [{"autostart": "true", "max_speed": "0.3"}]


def test_run_directly_it_refuses_a_misspelt_name(workspace):
    workspace.launch("c4_bringup", "follow.launch.py", "max_sped:=0.3")
    assert workspace.exit_status() == 1
    assert "did you mean max_speed" in workspace.output
    assert not workspace.runs


def test_show_args_lists_the_settings(workspace):
    workspace.launch("c4_bringup", "follow.launch.py", "--show-args")
    assert workspace.exit_status() == 0
    assert "'max_speed':" in workspace.output
    assert "'c4_autostart':" in workspace.output


@every_form
def test_included_after_nav2_it_inherits_only_the_namespace_and_the_clock(workspace, form):
    nav2 = workspace.nav2(namespace="r1", use_sim_time="True")
    workspace.launch(workspace.wrapper(form, (nav2, {}), (workspace.ours, {"max_speed": "0.3"})))
    assert workspace.settings() == [
        {"__ns": "/r1", "use_sim_time": "true", "max_speed": "0.3", "autostart": "false"}
    ]
    assert "c4_autostart" in workspace.output


@every_form
def test_included_before_nav2_it_leaves_nothing_behind(workspace, form):
    ours = workspace.ours, {"c4_params_file": str(ROOT / "config/follow.yaml"), "c4_model": "hhm"}
    workspace.launch(workspace.wrapper(form, ours, (workspace.nav2(), {})))
    assert workspace.settings()[0]["model"] == '"hhm"'
    folder = workspace.folder
    assert f"nav2 has True {folder}/nav2.yaml {folder}/robot.urdf" in workspace.output


def test_a_wrapper_with_our_files_name_is_still_an_include(workspace):
    wrapper = workspace.wrapper("py", (workspace.nav2(), {}), (workspace.ours, {}))
    wrapper.rename(workspace.add_package("my_robot") / "follow.launch.py")
    workspace.launch("my_robot", "follow.launch.py", "autostart:=true", f"inner:={workspace.ours}")
    assert workspace.settings()[0]["autostart"] == "false"


@every_form
def test_prefixed_arguments_do_not_leak_to_a_second_robot(workspace, form):
    first = {"c4_namespace": "r1", "c4_autostart": "true", "c4_max_speed": "0.9"}
    second = {"namespace": "r2", "max_speed": "0.3"}
    workspace.launch(workspace.wrapper(form, (workspace.ours, first), (workspace.ours, second)))
    assert workspace.settings(2) == [
        {"__ns": "/r1", "autostart": "true", "max_speed": "0.9"},
        {"__ns": "/r2", "autostart": "false", "max_speed": "0.3"},
    ]


def test_c4_autostart_does_not_leak_between_includes_that_share_a_source(workspace):
    wrapper = f"""
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource

def generate_launch_description():
    source = PythonLaunchDescriptionSource("{workspace.ours}")
    started = [("c4_autostart", "true")]
    return LaunchDescription([
        IncludeLaunchDescription(source, launch_arguments=[("namespace", name), *more])
        for name, more in [("r1", []), ("r2", started), ("r3", [])]
    ])
"""
    workspace.launch(workspace.write("wrapper.launch.py", wrapper))
    assert [values["autostart"] for values in workspace.settings(3)] == ["false", "true", "false"]


def test_c4_autostart_in_the_users_own_scope_holds_for_every_include(workspace):
    wrapper = workspace.xml(
        '<arg name="c4_autostart" default="true"/>',
        include_xml(workspace.ours, namespace="r1"),
        include_xml(workspace.ours, namespace="r2", c4_autostart="false"),
        include_xml(workspace.ours, namespace="r3"),
    )
    workspace.launch(wrapper)
    assert [values["autostart"] for values in workspace.settings(3)] == ["true", "false", "true"]


GROUP = """<group>
  <push-ros-namespace namespace="r1"/>
  <set_remap from="cmd_vel" to="/base/cmd_vel"/>
  <set_env name="TAG" value="in the group"/>
  <set_parameter name="autostart" value="true"/>
  <set_parameter name="bond_timeout" value="4.0"/>
  <set_parameter name="max_speed" value="0.3"/>
  {}
</group>"""


def test_a_groups_settings_hold_after_a_crash_too(workspace):
    workspace.launch(workspace.xml(GROUP.format(include_xml(workspace.ours))))
    os.kill(workspace.wait_for_runs(1)[0]["pid"], signal.SIGKILL)
    first = {"__ns": "/r1", "cmd_vel": "/base/cmd_vel", "max_speed": "0.3", "autostart": "false"}
    assert workspace.settings(2) == [first, first | {"respawned": "true"}]
    assert [run["tag"] for run in workspace.runs] == ["in the group"] * 2


def test_a_groups_remapping_cannot_lead_the_simulator_to_a_real_base(workspace):
    include = include_xml(workspace.ours, sim="true", c4_autostart="true")
    workspace.launch(workspace.xml(GROUP.format(include)))
    for values in workspace.settings(2):
        assert values["__ns"] == "/r1/c4_sim"
        assert "cmd_vel" not in values


@pytest.mark.parametrize(
    ("words", "statuses", "expected", "runs"),
    [
        ([], {"c4_composed": "1"}, 1, 1),
        ([], {"c4_composed": "70"}, 1, 6),
        (["sim:=true"], {"c4_sim": "0"}, 0, 0),
        (["sim:=true"], {"c4_sim": "1"}, 1, 0),
        (["sim:=true"], {"c4_sim": "70"}, 1, 0),
    ],
)
def test_the_launch_fails_when_a_process_does(workspace, words, statuses, expected, runs):
    workspace.launch("c4_bringup", "follow.launch.py", *words, **statuses)
    assert workspace.exit_status() == expected
    if runs:
        assert len(workspace.runs) == runs


def test_a_refused_include_leaves_no_other_robot_running(workspace):
    first, second = {"c4_namespace": "r1", "c4_autostart": "true"}, {"c4_max_speed": "9"}
    workspace.launch(workspace.wrapper("xml", (workspace.ours, first), (workspace.ours, second)))
    assert workspace.exit_status() == 1
    assert "max_speed must be" in workspace.output
    with pytest.raises(ProcessLookupError):
        os.killpg(workspace.process.pid, 0)


@pytest.mark.parametrize("form", ["xml", "py"])
def test_a_real_node_that_refuses_to_start_fails_the_launch(workspace, form):
    workspace.use_real_nodes()
    wrapper = workspace.wrapper(form, (workspace.ours, {}))
    workspace.launch(wrapper, ROS_DOMAIN_ID="not a number")
    assert workspace.exit_status() == 1
    assert "c4_composed ended with status 1" in workspace.output


@pytest.mark.parametrize(("form", "starts"), [("xml", False), ("py", False), ("xml", True)])
def test_after_nav2_the_robot_moves_only_with_c4_autostart(workspace, form, starts):
    rclpy = pytest.importorskip("rclpy")
    from geometry_msgs.msg import Twist
    from sensor_msgs.msg import CameraInfo

    workspace.use_real_nodes()
    given = {"sim": "true", "c4_autostart": "true"} if starts else {"sim": "true"}
    workspace.launch(workspace.wrapper(form, (workspace.nav2(), {}), (workspace.ours, given)))
    speeds, frames = [], []
    rclpy.init(args=[])
    try:
        node = rclpy.create_node("observer", namespace="c4_sim")
        node.create_subscription(Twist, "cmd_vel", lambda twist: speeds.append(twist.linear.x), 10)
        node.create_subscription(CameraInfo, "camera/camera_info", frames.append, 10)
        deadline = time.monotonic() + TIMEOUT_S
        while len(frames) < 100 and not any(speeds):
            assert time.monotonic() < deadline, workspace.output
            rclpy.spin_once(node, timeout_sec=0.1)
            if not node.count_publishers("c4/state"):
                frames.clear()
    finally:
        rclpy.shutdown()
    assert any(speeds) == starts
