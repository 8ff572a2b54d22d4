"""A simulated robot in the test's process, and `c4 follow` in another, over real DDS."""

import signal
import subprocess
import time

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Twist
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String
from std_srvs.srv import SetBool

from c4_bringup.nodes.sim import SimNode
from c4_bringup.settings import DEFAULT_TOPICS
from c4_tools.executable import C4

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Robot(SimNode):
    def __init__(self, world, *words, edit=dict, qos=None, names=None):
        """`edit` changes each moment's messages, and `qos` and `names` the topics of some roles."""
        super().__init__(world)
        for role in {*(qos or ()), *(names or ())}:
            kind = self.outputs[role].msg_type
            self.destroy_publisher(self.outputs[role])
            name = (names or {}).get(role, DEFAULT_TOPICS[role])
            self.outputs[role] = self.create_publisher(kind, name, (qos or {}).get(role, 5))
        self.edit, self.figures = edit, {}
        self.camera_on, self.last_frame = True, None
        self.commands, self.states, self.distances, self.reports = [], [], [], set()
        self.create_subscription(Twist, "cmd_vel", self._log_command, 100)
        self.create_subscription(String, "c4/state", lambda m: self.states.append(m.data), LATCHED)
        self.create_subscription(DiagnosticArray, "/diagnostics", self._log_reports, 50)
        self._enable = self.create_client(SetBool, "c4/enable")
        self.process = subprocess.Popen([*C4, "follow", *words])

    def publish_frame(self):
        if self.camera_on:
            super().publish_frame()
            self.last_frame = time.monotonic()
            self.distances.append((self.walked_s, self.world.distance))

    def sense(self):
        return self.edit(super().sense())

    @property
    def state(self):
        return self.states[-1] if self.states else None

    @property
    def speed(self):
        return self.commands[-1][1] if self.commands else 0.0

    def reported(self, text):
        return any(text in report for report in self.reports)

    def until(self, condition, seconds=30):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, f"timed out: {self.states} {self.reports}"
            rclpy.spin_once(self, timeout_sec=0.02)

    def run(self, seconds):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end, seconds + 5)

    def call(self, client, request):
        self.until(client.service_is_ready)
        answer = client.call_async(request)
        self.until(answer.done)
        return answer.result()

    def enable(self, on):
        return self.call(self._enable, SetBool.Request(data=on))

    def doctor(self, *words):
        with subprocess.Popen([*C4, "doctor", *words], stdout=subprocess.PIPE, text=True) as doctor:
            self.until(lambda: doctor.poll() is not None)
            return doctor.returncode, doctor.stdout.read()

    def close(self):
        self.process.send_signal(signal.SIGINT)
        try:
            self.process.wait(10)
        finally:
            self.process.kill()
            self.destroy_node()

    def _log_command(self, message):
        self.commands.append((time.monotonic(), message.linear.x, message.angular.z))

    def _log_reports(self, message):
        self.reports.update(status.message for status in message.status)
        for status in message.status:
            self.figures[status.name] = {each.key: each.value for each in status.values}
