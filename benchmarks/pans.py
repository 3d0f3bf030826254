"""Plants counted in a pan across a real photo and back, against the still photo.

Run it with `python -m benchmarks.pans`.
"""

import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

import av
import numpy as np

import weedscout
from benchmarks.inputs import DATA
from weedscout.classes import Rgb
from weedscout.grid import resize_rgb, scaled_size
from weedscout.images.read import read_photo
from weedscout.images.video_read import VideoFile
from weedscout.video import Tracker

FOLDERS = ("at-loam", "at-tracks", "at-ridges", "at-grassy", "at-oblique", "fr-robot-b")
LENGTH, WINDOW, STEPS = 1280, 720, 9
QUALITIES = (16, 23)


def pan(rgb: Rgb) -> list[Rgb]:
    """Windows along the longer side of a picture, and back."""
    axis = int(rgb.shape[1] > rgb.shape[0])
    starts = np.linspace(0, rgb.shape[axis] - WINDOW, STEPS + 1).astype(int).tolist()
    return [rgb.take(range(start, start + WINDOW), axis) for start in starts + starts[-2::-1]]


def compressed(frames: list[Rgb], crf: int = 16) -> list[Rgb]:
    """The frames after a trip through a video file."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "pan.mp4"
        with av.open(path, "w") as container:
            stream = container.add_stream("h264", 30, {"crf": str(crf), "preset": "veryfast"})
            stream.height, stream.width = frames[0].shape[:2]
            for frame in frames:
                container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
            container.mux(stream.encode())
        return [frame.rgb for frame in VideoFile(path)]


def count(model: weedscout.Model, frames: Iterable[Rgb]) -> tuple[int, float]:
    """The plants counted, and the CPU time of tracking as a share of that of detection."""
    tracker, spent = Tracker(model), np.zeros(2)
    for index, frame in enumerate(frames):
        start = time.process_time()
        scene = model.examine(model.read(frame), scale=1).scene()
        detected = time.process_time()
        tracker.add(scene, index, index / 30)
        spent += (detected - start, time.process_time() - detected)
    return sum(tracker.counts().values()), spent[1] / spent[0]


def measure(model: weedscout.Model, folder: str) -> list[str]:
    """The table's row for the first photo of a folder."""
    photo = read_photo(min((DATA / "maize" / folder / "images").iterdir()))
    width, height = scaled_size(photo.size, min(1, LENGTH / max(photo.size)))
    rgb = resize_rgb(photo.rgb, (width - width % 2, height - height % 2))
    still = len(model.detect(rgb, scale=1).plants)
    exact, cost = count(model, pan(rgb))
    filmed = [count(model, compressed(pan(rgb), crf))[0] for crf in QUALITIES]
    pans = [f"{plants} ({plants / still - 1:+.0%})" for plants in (exact, *filmed)]
    return [f"`{folder}`", str(still), *pans, f"{cost:.0%}"]


if __name__ == "__main__":
    print("| Photo from | Still | Pan | H.264, CRF 16 | CRF 23 | Tracking ÷ detection |")
    print("|---|--:|--:|--:|--:|--:|")
    bundled = weedscout.load_model()
    for name in FOLDERS:
        print(f"| {' | '.join(measure(bundled, name))} |", flush=True)
