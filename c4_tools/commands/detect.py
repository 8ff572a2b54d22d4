"""`c4 detect`."""

import json
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import cv2
from tqdm import tqdm

from c4_detector import Detector
from c4_io.drawing import TARGET, draw_box, in_colour
from c4_io.footage import VideoFile, is_picture, open_footage, pictures_in


def run(options: Namespace) -> int:
    detector = Detector.load(options.model, options.min_height)
    sources = [
        p for path in options.inputs for p in (pictures_in(path) if path.is_dir() else [path])
    ]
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
    """A name for each marked copy that is neither an input's nor another copy's."""
    if folder is None:
        return [None] * len(sources)
    folder.mkdir(parents=True, exist_ok=True)
    taken = {source.resolve() for source in sources}
    paths: list[Path | None] = []
    for source in sources:
        suffix = ".jpg" if is_picture(source) else ".mp4"
        path, number = folder / f"{source.stem}{suffix}", 1
        while path.resolve() in taken:
            number += 1
            path = folder / f"{source.stem}_{number}{suffix}"
        taken.add(path.resolve())
        paths.append(path)
    return paths


def _detect(
    source: Path, detector: Detector, threshold: float, drawing: Path | None
) -> Iterator[dict[str, Any]]:
    footage, still = open_footage(source), is_picture(source)
    images = tqdm(footage.images, total=footage.count, leave=False, disable=still or None)
    with closing(VideoFile(drawing or Path(), footage.rate or 30)) as video:
        for number, image in enumerate(images, 1):
            people = detector.detect(image, threshold)
            if drawing:
                marked = in_colour(image)
                for person in people:
                    draw_box(marked, person, TARGET, 2, f"{person[4]:.2f}")
                if still:
                    drawing.write_bytes(cv2.imencode(".jpg", marked)[1].tobytes())
                else:
                    video.write(marked)
            found = [{"box": row[:4], "score": row[4]} for row in people.round(4).tolist()]
            yield {"source": str(source), "frame": number, "people": found}
