"""The rig with a recorder: it films the suite's debug image and scores the run."""

from dataclasses import dataclass, field

from sensor_msgs.msg import Image

from c4_bringup.nodes.sim import SimNode
from c4_io.drawing import draw_text
from c4_io.footage import VideoFile
from c4_io.messages.images import decode_picture


@dataclass
class Film:
    video: VideoFile
    distances: list[float] = field(default_factory=list)  # one for each frame of the walk
    walked_s: float = 0.0
    walked_m: float = 0.0
    frames: int = 0


class DemoNode(SimNode):
    def __init__(self, film: Film) -> None:
        super().__init__()
        self._film = film
        self.create_subscription(Image, "c4/debug_image", self._on_picture, 2)

    def shoot(self) -> None:
        super().shoot()
        self._film.walked_s, self._film.walked_m = self.walked_s, self.world.walkers[0].walked
        if self.walked_s > 0:
            self._film.distances.append(self.world.distance)

    def _on_picture(self, message: Image) -> None:
        picture = decode_picture(message).copy()
        draw_text(
            picture, f"simulated: true distance {self.world.distance:.2f} m", picture.shape[1], 18
        )
        self._film.video.write(picture)
        self._film.frames += 1
