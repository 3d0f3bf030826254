"""Plants counted in a video that pans across a real photo and back, against the still photo.

Run it with `python -m benchmarks.pans`.
"""

import tempfile
import time
from pathlib import Path

import av
import numpy as np

import weedscout
from weedscout.classes import Rgb
from weedscout.grid import resize_rgb, scaled_size
from weedscout.images.read import read_photo
from weedscout.images.video_read import VideoFile
from weedscout.video import Tracker

DATA = Path(__file__).parents[2] / "shared" / "data" / "maize"
FOLDERS = ("at-loam", "at-tracks", "at-ridges", "at-grassy", "at-oblique", "fr-robot-b")
LENGTH, WINDOW, STEPS = 1280, 720, 16


def film_pan(rgb: Rgb, path: Path) -> None:
    """Write a pan along the longer side of a picture and back."""
    axis = int(rgb.shape[1] > rgb.shape[0])
    starts = np.linspace(0, rgb.shape[axis] - WINDOW, STEPS + 1).astype(int).tolist()
    with av.open(path, "w") as container:
        stream = container.add_stream("h264", 30, {"crf": "16", "preset": "veryfast"})
        for start in starts + starts[-2::-1]:
            window = rgb.take(range(start, start + WINDOW), axis)
            if stream.width != window.shape[1] or stream.height != window.shape[0]:
                stream.height, stream.width = window.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(window, format="rgb24")))
        container.mux(stream.encode())


def measure(model: weedscout.Model, folder: str, path: Path) -> str:
    """The table's row for the first photo of a folder."""
    photo = read_photo(min((DATA / folder / "images").iterdir()))
    width, height = scaled_size(photo.size, min(1, LENGTH / max(photo.size)))
    rgb = resize_rgb(photo.rgb, (width - width % 2, height - height % 2))
    film_pan(rgb, path)

    tracker, spent = Tracker(model), np.zeros(2)
    for frame in VideoFile(path):
        start = time.process_time()
        scene = model.detect(frame.rgb, scale=1)
        detected = time.process_time()
        tracker.add(scene, frame.index, frame.time_s)
        spent += (detected - start, time.process_time() - detected)

    still, pan = model.detect(rgb, scale=1).counts(), tracker.counts()
    before, after = sum(still.values()), sum(pan.values())
    return (
        f"| `{folder}` | {before} ({still['crop']}) | {after} ({pan['crop']}) "
        f"| {after / before - 1:+.0%} | {spent[1] / spent[0]:.0%} |"
    )


if __name__ == "__main__":
    print("| Photo from | Still (crop) | Pan (crop) | Difference | Tracking ÷ detection |")
    print("|---|---|---|---|---|")
    bundled = weedscout.load_model()
    with tempfile.TemporaryDirectory() as scratch:
        for name in FOLDERS:
            print(measure(bundled, name, Path(scratch) / "pan.mp4"), flush=True)
