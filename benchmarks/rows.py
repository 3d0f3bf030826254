"""The measurements. Each takes a scratch folder and yields rows of the table."""

import shutil
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from fastapi.testclient import TestClient

from benchmarks import inputs
from benchmarks.clicks import mark, wait
from benchmarks.inputs import FRAME, SIXTEEN_MP
from benchmarks.release import RELEASE, release_detecting, release_source
from benchmarks.timing import Cost, median_costs, process_cost, seconds_each
from benchmarks.vgg import vgg16_file
from benchmarks.yolo import exported_yolo
from weedscout import Model, load_model
from weedscout.images.masks import encode_mask
from weedscout.images.overlay import encode_overlay
from weedscout.images.video_read import VideoFile
from weedscout.project import Project
from weedscout.segment.runtime import Network
from weedscout.video import Frame, Tracker
from weedscout.web.app import create_app

_DECODE = """
import pathlib, sys, cv2
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    assert cv2.imread(str(path)) is not None
"""


class Row(NamedTuple):
    work: str
    ours: str
    against: str
    theirs: str
    ratio: str
    target: str = ""
    """What it should reach, and whether it does."""


def frame(scratch: Path) -> Iterator[Row]:
    """A decoded frame to its Scene and full mask, against YOLO's forward pass and the release."""
    models = [
        ("1280×960 frame to `Scene`", load_model(device="cpu"), 4),
        ("the same with `-m fast`", load_model("fast", device="cpu"), 6),
    ]
    network = Network.from_file(exported_yolo(FRAME), "cpu", None)
    frames = inputs.real_photos(FRAME)
    tensors = [
        np.ascontiguousarray(rgb.transpose(2, 0, 1)[None], np.float32) / 255 for rgb in frames
    ]

    def detect(model: Model, index: int) -> object:
        return model.detect(frames[index]).mask

    with release_detecting(frames, scratch) as by_release:
        yardsticks = [lambda index: network.run(None, images=tensors[index]), by_release]
        yolo, release, *times = seconds_each(
            [*yardsticks, *(partial(detect, model) for _, model, _ in models)],
            range(len(frames)),
            rounds=5,
        )
    for (work, _, goal), ours in zip(models, times, strict=True):
        yield _faster(work, ours, "YOLO26n-seg, forward pass", yolo, goal)
        yield _faster(work, ours, RELEASE, release)


def video(scratch: Path) -> Iterator[Row]:
    """A drive through `Tracker`: from its file, and then frame by frame as a camera gives it."""
    inputs.write_drive(path := scratch / "drive.mp4")
    for name, way in (("bundled", ""), ("fast", " with `-m fast`")):
        model = load_model(name, device="cpu")
        model.detect(inputs.real_photos(FRAME, inputs.YOUNG_MAIZE[:1])[0])
        start = time.perf_counter()
        rate = sum(1 for _ in Tracker(model).follow(VideoFile(path))) / (
            time.perf_counter() - start
        )
        target = _target("25 frames a second", rate >= 25)
        yield Row(f"a 1280×960 video file{way}", f"{rate:.1f} frames a second", "", "", "", target)

        live = (Frame(f.rgb, f.index, f.time_s, time.perf_counter()) for f in VideoFile(path))
        delays = [time.perf_counter() - (f.arrived or 0) for f in Tracker(model).follow(live)]
        usual, long = map(_time, np.quantile(delays, (0.5, 0.95)))
        yield Row(f"the delay of a camera's frame{way}", f"{usual}; 95% within {long}", "", "", "")


def teaching(scratch: Path) -> Iterator[Row]:
    """From pressing Teach in the page, with 40 marks, until 50 photos show the new model."""
    project = Project(scratch / "project", device="cpu")
    for path in sorted((inputs.DATA / "maize/fr-robot-a/images").iterdir())[:50]:
        project.photos.add(path)
    with TestClient(create_app(project), base_url="http://localhost") as page:
        left = {"crop": 20, "broadleaf": 20}
        for photo in (each["id"] for each in wait(page)["photos"]):
            plants = page.get(f"/api/photos/{photo}/plants").json()["plants"]
            for name in left:
                if chosen := [each for each in plants if each["class"] == name][
                    : min(2, left[name])
                ]:
                    left[name] -= mark(page, photo, chosen, name)
        wait(page)
        start = time.perf_counter()
        page.post("/api/teaching").raise_for_status()
        (taught,) = (each["id"] for each in wait(page)["models"] if not each["kept"])
        page.patch("/api/project", json={"model": taught}).raise_for_status()
        wait(page)
        seconds = time.perf_counter() - start
    work = f"teaching from {40 - sum(left.values())} marks, and showing it on 50 photos"
    yield Row(work, _time(seconds), "", "", "", _target("under 5 s", seconds < 5))


def folder(scratch: Path) -> Iterator[Row]:
    """The command on a robot's frames, against the release."""
    for copy in ("a", "b", "c"):
        shutil.copytree(inputs.DATA / "maize/fr-robot-a/images", scratch / "frames" / copy)
    count = len(list(scratch.glob("frames/*/*")))
    ours, theirs = _against_release(scratch / "frames", scratch, rounds=3)
    work = f"`detect`, {count} robot frames of 1024×768"
    yield _faster(work, ours.seconds, RELEASE, theirs.seconds, 1.3)


def mosaic(scratch: Path) -> Iterator[Row]:
    """The command on a mosaic of young maize, which both read at its own resolution."""
    photos = inputs.real_photos((1536, 1024), inputs.YOUNG_MAIZE)
    megapixels = inputs.write_mosaic(scratch / "mosaic.tif", photos, 250, mm_per_px=2) / 1e6
    ours, theirs = _against_release(scratch / "mosaic.tif", scratch, rounds=2)
    work = f"`detect`, a mosaic of {megapixels:.0f} MP ({megapixels / ours.seconds:.0f} a second)"
    yield _faster(work, ours.seconds, RELEASE, theirs.seconds, 1.5)
    yield Row(
        "its peak memory",
        f"{ours.megabytes:.0f} MB",
        RELEASE,
        f"{theirs.megabytes:.0f} MB",
        f"{ours.megabytes / theirs.megabytes:.2f}× the memory",
        _target("under 1 GB", ours.megabytes < 1000),
    )


def vgg16(scratch: Path) -> Iterator[Row]:
    """The same photos from their JPEG files, against the vgg16 region model."""
    pixel, region = load_model(device="cpu"), load_model(vgg16_file(), device="cpu")
    paths = inputs.save_jpegs(inputs.real_photos(FRAME), scratch / "frames", 10)
    ours, theirs = seconds_each(
        [lambda path: pixel.detect(path).mask, lambda path: region.detect(path).mask],
        paths,
        rounds=1,
    )
    yield _faster("1280×960 JPEG to `Scene`", ours, "our `vgg16` region model", theirs, 15)


def batch(scratch: Path) -> Iterator[Row]:
    """The command on 50 JPEGs of 16 MP, against a process that only decodes them."""
    for kind, make in (("enlarged", inputs.real_photos), ("tiled", inputs.tiled_photos)):
        photos = scratch / kind
        megabytes = (
            np.mean([p.stat().st_size for p in inputs.save_jpegs(make(SIXTEEN_MP), photos, 50)])
            / 1e6
        )
        ours, theirs = median_costs(
            [partial(_detect, photos, scratch), partial(process_cost, "-c", _DECODE, photos)], 3
        )
        ratio = ours.seconds / theirs.seconds
        yield Row(
            f"`detect`, 50 JPEGs of 16 MP ({kind}, {megabytes:.1f} MB)",
            _time(ours.seconds),
            "OpenCV, decoding only",
            _time(theirs.seconds),
            f"{ratio:.2f}× the time",
            _target("at most 4×", ratio <= 4),
        )


def scale(scratch: Path) -> Iterator[Row]:
    """500 photos of 16 MP, against 50 run before and after them."""
    photos = inputs.real_photos(SIXTEEN_MP)
    for count in (50, 500):
        inputs.save_jpegs(photos, scratch / str(count), count)
    before, many, after = (_detect(scratch / str(count), scratch) for count in (50, 500, 50))
    few = Cost((before.seconds + after.seconds) / 2, max(before.megabytes, after.megabytes))
    slower, larger = many.seconds / few.seconds, many.megabytes / few.megabytes
    yield Row(
        "`detect`, 500 JPEGs of 16 MP",
        _time(many.seconds),
        "50 of them",
        _time(few.seconds),
        f"{slower:.1f}× the time",
        _target("linear: at most 11×", slower <= 11),
    )
    yield Row(
        "its peak memory",
        f"{many.megabytes:.0f} MB",
        "50 of them",
        f"{few.megabytes:.0f} MB",
        f"{larger:.2f}× the memory",
        _target("flat: at most 1.2×, and under 1 GB", larger <= 1.2 and many.megabytes < 1000),
    )


def startup(scratch: Path) -> Iterator[Row]:
    """Whole processes that do next to nothing, against importing the libraries."""
    (photo,) = inputs.save_jpegs(inputs.real_photos(FRAME), scratch / "one", 1)
    version, one, libraries = median_costs(
        [
            partial(process_cost, "-m", "weedscout", "--version"),
            partial(_detect, photo, scratch),
            partial(process_cost, "-c", "import numpy, cv2, onnxruntime"),
        ],
        rounds=5,
    )
    against = "importing NumPy, OpenCV and ONNX Runtime"
    yield _slower("`weedscout --version`", version.seconds, against, libraries.seconds)
    yield _slower("`detect`, one 1280×960 JPEG", one.seconds, "the same", libraries.seconds)


def crowded(scratch: Path) -> Iterator[Row]:
    """A frame with thousands of plants, with its encoded outputs, against an ordinary one."""
    model = load_model(device="cpu")
    frames = (inputs.crowded_frame(), inputs.real_photos(FRAME)[0])

    def outputs(index: int, _: object) -> object:
        scene = model.detect(frames[index])
        rows = list(scene.plants.rows())
        return rows, encode_mask(scene.mask), encode_overlay(scene.overlay())

    many, few = (len(model.detect(rgb).plants) for rgb in frames)
    slow, usual = seconds_each([partial(outputs, 0), partial(outputs, 1)], [None], rounds=9)
    work = f"frame of {many:,} plants to mask, overlay and rows"
    yield _slower(work, slow, f"frame of {few} plants", usual)


def _detect(given: Path, scratch: Path, source: Path | None = None) -> Cost:
    shutil.rmtree(scratch / "out", ignore_errors=True)
    command = ("-m", "weedscout", "detect", given, "-o", scratch / "out", "--device=cpu")
    return process_cost(*command, source=source)


def _against_release(given: Path, scratch: Path, rounds: int) -> list[Cost]:
    sources = (None, release_source())
    for source in sources:  # to compile both
        process_cost("-m", "weedscout", "--version", source=source)
    return median_costs([partial(_detect, given, scratch, source) for source in sources], rounds)


def _faster(work: str, ours: float, against: str, theirs: float, goal: float | None = None) -> Row:
    ratio = theirs / ours
    target = _target(f"{goal:g}× the speed of {against}", ratio >= goal) if goal else ""
    return Row(work, _time(ours), against, _time(theirs), f"{ratio:.2f}× the speed", target)


def _slower(work: str, ours: float, against: str, theirs: float) -> Row:
    return Row(work, _time(ours), against, _time(theirs), f"{ours / theirs:.1f}× the time")


def _target(text: str, met: bool) -> str:
    return f"{text}: {'met' if met else 'missed'}"


def _time(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"
