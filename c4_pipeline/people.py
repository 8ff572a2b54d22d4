"""The detector stage: finds people where depth proposes them, and places them on the ground."""

from dataclasses import dataclass

from c4_core.arrays import Array
from c4_core.boxes import clipped
from c4_core.rows import DETECTION, rows
from c4_core.settings import Settings, setting
from c4_detector import MIN_HEIGHT, Detector
from c4_detector.detector import HEIGHT_LIMITS
from c4_pipeline.roi_scheduler import RoiScheduler
from c4_stereo.frame import Frame
from c4_stereo.ranging import range_from_box, range_from_depth
from c4_stereo.scene import Scene, SearchArea

MIN_BOX_SIDE = 2  # pixels


@dataclass
class DetectorSettings(Settings):
    model: str = setting("default", "A shipped model's name, or a model file.")
    min_height: int = setting(
        MIN_HEIGHT, "The height of the smallest person looked for.", "px", HEIGHT_LIMITS
    )
    threshold: float = setting(
        0.2,
        "The lowest score kept from the detector. One under 0.3 keeps a track but starts none.",
        "",
        (0, 1),
    )


class PeopleFinder:
    """Runs the detector on the regions that the `RoiScheduler` chooses."""

    def __init__(self, settings: DetectorSettings) -> None:
        self.settings = settings
        self._detector = Detector.load(settings.model, min_height=settings.min_height)
        self._scheduler = RoiScheduler()

    def find(
        self, frame: Frame, scene: Scene, time_s: float, external_boxes: Array | None = None
    ) -> Array:
        """Return the frame's `DETECTION` rows. Another detector's (N, 5) boxes may be given."""
        by_depth = scene.search_area is SearchArea.HYPOTHESES
        camera, threshold = frame.camera, self.settings.threshold
        regions = self._scheduler.plan(
            time_s, camera.width, scene.hypotheses["box"] if by_depth else None
        )
        if by_depth and not len(scene.hypotheses):
            return rows(DETECTION)
        if external_boxes is None:
            boxes = self._detector.detect(frame.image, threshold, regions.boxes, regions.strip)
        else:
            boxes = clipped(external_boxes, camera.width, camera.height)
            boxes = boxes[(boxes[:, 2:4] >= MIN_BOX_SIDE).all(axis=1) & (boxes[:, 4] >= threshold)]

        if by_depth:
            detections = range_from_depth(boxes, scene.hypotheses, camera)
        else:
            detections = range_from_box(boxes, frame, scene.cloud)
        self._scheduler.remember(detections["box"])
        return detections
