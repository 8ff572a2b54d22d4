import importlib.util

import pytest
from conftest import ROOT

pytest.importorskip("launch_ros", reason="ROS's launch packages are in no package registry")


@pytest.mark.parametrize(("composed", "count"), [("true", 2), ("false", 5)])
def test_the_launch_file_starts_one_node_action_for_each_process(composed, count):
    from launch import LaunchContext

    spec = importlib.util.spec_from_file_location("follow", ROOT / "launch/follow.launch.py")
    module, context = importlib.util.module_from_spec(spec), LaunchContext()
    spec.loader.exec_module(module)
    context.launch_configurations.update(sim="true", composed=composed)
    *arguments, nodes = module.generate_launch_description().entities
    for argument in arguments:
        argument.execute(context)
    assert len(nodes.execute(context)) == count
