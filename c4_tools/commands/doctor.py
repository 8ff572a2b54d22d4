"""`c4 doctor`: says what would stop the robot from following."""

from argparse import Namespace
from pathlib import Path

from c4_tools.doctor.findings import Findings
from c4_tools.replay import offline_values


def run(options: Namespace) -> int:
    findings, values = Findings(), offline_values(options.settings)
    # Each is imported only if needed: a laptop may lack ROS, and a robot rosbags.
    if bag := options.bag or values.get("bag"):
        from c4_tools.doctor.recorded import examine_bag

        examine_bag(findings, Path(bag), values)
    else:
        from c4_bringup.nodes.runner import ros_context
        from c4_tools.doctor.live import LiveDoctor

        with ros_context([]):
            LiveDoctor(findings, values).examine()
    print(findings)
    return 1 if findings.problems else 0
