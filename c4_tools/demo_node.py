"""The simulator's node for `c4 demo`, which also records the debug image and the true distance."""

from dataclasses import dataclass, field

from sensor_msgs.msg import Image

from c4_bringup.nodes.sim import SimNode
from c4_io.drawing import draw_text
from c4_io.footage import VideoFile
from c4_io.messages.images import decode_picture


@dataclass
class DemoRecord:
    video: VideoFile
    distances: list[float] = field(default_factory=list)  # one for each frame of the walk
    walked_s: float = 0.0
    walked_m: float = 0.0
    frames: int = 0


class DemoNode(SimNode):
    def __init__(self, record: DemoRecord) -> None:
        super().__init__()
        self._record = record
        self.create_subscription(Image, "c4/debug_image", self._on_picture, 2)

    def publish_frame(self) -> None:
        super().publish_frame()
        self._record.walked_s, self._record.walked_m = self.walked_s, self.world.walkers[0].walked
        if self.walked_s > 0:
            self._record.distances.append(self.world.distance)

    def _on_picture(self, message: Image) -> None:
        picture = decode_picture(message).copy()
        draw_text(
            picture, f"simulated: true distance {self.world.distance:.2f} m", picture.shape[1], 18
        )
        self._record.video.write(picture)
        self._record.frames += 1
