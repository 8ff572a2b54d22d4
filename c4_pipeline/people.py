"""The detector stage: find people where the hypotheses say, and put them on the ground."""

from dataclasses import dataclass

from c4_core.arrays import Array
from c4_core.boxes import clipped
from c4_core.settings import Settings, setting
from c4_detector import MIN_HEIGHT, Detector
from c4_detector.detector import HEIGHT_LIMITS
from c4_pipeline.roi_scheduler import RoiScheduler
from c4_stereo.depth import cloud_of
from c4_stereo.frame import Frame
from c4_stereo.ranging import range_from_box, range_from_depth


@dataclass
class DetectorSettings(Settings):
    model: str = setting("default", "A shipped model's name, or a model file.")
    min_height: int = setting(MIN_HEIGHT, "The smallest person looked for.", "px", HEIGHT_LIMITS)
    threshold: float = setting(
        0.2, "The least score passed on. A weak one only keeps a track.", "", (0, 1)
    )
    person_classes: str = setting(
        "person,0", "The `class_id`s that mean a person on `detections_topic`."
    )


class PeopleFinder:
    def __init__(self, settings: DetectorSettings) -> None:
        self.settings = settings
        self._detector = Detector.load(settings.model, min_height=settings.min_height)
        self._attention = RoiScheduler()

    def find(self, frame: Frame, hypotheses: Array | None, given: Array | None = None) -> Array:
        """The frame's `DETECTION` rows. Another detector's (N, 5) boxes may be `given`."""
        boxes = None if hypotheses is None else hypotheses["box"]
        where = self._attention.plan(frame.stamp, frame.camera.width, boxes)
        if given is None:
            people = self._detector.detect(frame.image, self.settings.threshold, *where)
        else:
            people = clipped(given, frame.camera.width, frame.camera.height)
            people = people[(people[:, 2:4] >= 2).all(axis=1)]
            people = people[people[:, 4] >= self.settings.threshold]
        if hypotheses is None:
            found = range_from_box(people, frame, cloud_of(frame) if len(people) else None)
        else:
            found = range_from_depth(people, hypotheses, frame.camera)
        self._attention.note(found["box"])
        return found
