"""`c4 detect`: finds people in pictures and videos, and writes them as JSON or drawings."""

import json
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import cv2
from tqdm import tqdm

from c4_detector import Detector
from c4_detector.grouping import SCORE
from c4_io.drawing import TARGET, draw_box, in_colour
from c4_io.footage import VideoFile, is_picture, open_footage, pictures_in
from c4_io.own_files import check_json_output, is_signed, sign

DEFAULT_RATE_HZ = 30  # of a marked video whose input has no rate


def run(options: Namespace) -> int:
    """Run the command, and return its exit status."""
    check_json_output(options.json, ["source", "frame", "people"])
    detector = Detector.load(options.model, options.min_height)
    sources: list[Path] = []
    for path in options.inputs:
        sources += pictures_in(path) if path.is_dir() else [path]
    drawings = _drawing_paths(sources, options.draw)
    if options.json:
        options.json.parent.mkdir(parents=True, exist_ok=True)
    records: list[dict[str, Any]] = []
    try:
        for source, drawing in zip(sources, drawings, strict=True):
            first = len(records)
            records.extend(_detect(source, detector, options.threshold, drawing))
            counts = [len(record["people"]) for record in records[first:]]
            frames = f" in {len(counts)} frames" if len(counts) > 1 else ""
            print(f"{source}: {sum(counts)} found{frames}")
    finally:
        # A bad file late in a long run should not cost the results before it.
        if options.json and records:
            options.json.write_text(json.dumps(records) + "\n")
    return 0


def _drawing_paths(sources: list[Path], folder: Path | None) -> list[Path | None]:
    """A name for each marked copy. It is a new one, or that of a copy from an earlier run."""
    if folder is None:
        return [None] * len(sources)
    folder.mkdir(parents=True, exist_ok=True)
    taken = {source.resolve() for source in sources}
    paths: list[Path | None] = []
    for source in sources:
        suffix = ".jpg" if is_picture(source) else ".mp4"
        path, number = folder / f"{source.stem}{suffix}", 1
        while path.resolve() in taken or (path.exists() and not is_signed(path)):
            number += 1
            path = folder / f"{source.stem}_{number}{suffix}"
        taken.add(path.resolve())
        paths.append(path)
    return paths


def _detect(
    source: Path, detector: Detector, threshold: float, drawing: Path | None
) -> Iterator[dict[str, Any]]:
    """Yield a record for each frame of a source, and write a marked copy to `drawing`, if any."""
    footage, still = open_footage(source), is_picture(source)
    images = tqdm(footage.images, total=footage.count, leave=False, disable=still or None)
    with closing(VideoFile(drawing or Path(), footage.rate or DEFAULT_RATE_HZ)) as video:
        for number, image in enumerate(images, 1):
            people = detector.detect(image, threshold)
            if drawing:
                marked = in_colour(image)
                for person in people:
                    draw_box(marked, person, TARGET, 2, f"{person[SCORE]:.2f}")
                if still:
                    drawing.write_bytes(cv2.imencode(".jpg", marked)[1].tobytes())
                    sign(drawing)
                else:
                    video.write(marked)
            found = [{"box": row[:4], "score": row[SCORE]} for row in people.round(4).tolist()]
            yield {"source": str(source), "frame": number, "people": found}
