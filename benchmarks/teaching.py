"""Print how well the model learns another crop or field. Name rows, `memory` or `quick`."""

import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from PIL import Image

from benchmarks.inputs import DATA
from weedscout import load_model
from weedscout.adapt import adapt_model
from weedscout.classes import CROP, NO_DATA, WEED, Mask
from weedscout.evaluation.evaluate import score_model
from weedscout.evaluation.summary import shown
from weedscout.evaluation.truth import SMALLEST_REGION
from weedscout.labels import Sample, read_dataset

# The crop's folder, how many of its training photos to use, and how its names read.
ROWS = {
    "beet-14": ("beet", 14, {}),
    "beet-3": ("beet", 3, {}),
    "beet-1": ("beet", 1, {}),
    "soy": ("soy", 90, {"caruru_weed": "broadleaf"}),
    "bean": ("bean", 24, {"unknown": "weed"}),
}
SCORES = {
    "crop_iou": "Crop IoU",
    "weed_iou": "Weed IoU",
    "weeds_found": "Weeds found",
    "crop_hit": "Crop hit",
}
MARKS_A_CLASS = 10
DRAWS = 10


def train(folder: Path, model: Path, classes: dict[str, str]) -> tuple[float, float]:
    """Run `weedscout train` with no other option; return its minutes and its peak GB."""
    flags = [f"--class={name}={target}" for name, target in classes.items()]
    began = time.monotonic()
    command = [sys.executable, "-m", "weedscout", "train", folder, "-o", model, *flags]
    with subprocess.Popen(command, stdout=sys.stderr) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("training failed")
    return (time.monotonic() - began) / 60, usage.ru_maxrss / 2**20


def fine_tuning_row(name: str, scratch: Path) -> None:
    crop, photos, classes = ROWS[name]
    folder = DATA / crop / "train"
    if photos < len(samples := read_dataset(folder, classes).samples):
        for sample in samples[:photos]:
            for file in (sample.photo, folder / "masks" / f"{sample.photo.stem}.png"):
                (scratch / file.parent.name).mkdir(exist_ok=True)
                (scratch / file.parent.name / file.name).symlink_to(file.resolve())
        folder = scratch
    minutes, _ = train(folder, scratch / "model.onnx", classes)
    test = read_dataset(DATA / crop / "test", classes).samples
    scores = score_model(load_model(scratch / "model.onnx"), test)
    cells = " | ".join(shown(key, scores[key]) for key in SCORES)
    print(f"| {crop} | {photos} | {cells} | {minutes:.1f} |", flush=True)


def memory_row(scratch: Path) -> None:
    """Train on 300 photos of 12 MP: the beet photos, enlarged and linked many times."""
    samples = read_dataset(DATA / "beet/train").samples
    for part in ("images", "masks"):
        (scratch / part).mkdir()
    for number in range(300):
        image, mask = scratch / f"images/{number}.jpg", scratch / f"masks/{number}.png"
        if number < len(samples):
            Image.open(samples[number].photo).resize((3000, 4000)).save(image, quality=90)
            Image.fromarray(samples[number].mask()).resize((3000, 4000), 0).save(mask)
        else:
            for file in (image, mask):
                file.hardlink_to(file.with_stem(str(number % len(samples))))
    print(
        "300 photos of 12 MP: {:.1f} min, {:.1f} GB".format(*train(scratch, scratch / "m.onnx", {}))
    )


def marks_on(samples: list[Sample], rng: np.random.Generator) -> list[Sample]:
    """The samples with only some random plants of each class still labelled."""
    marks = [np.full_like(sample.mask(), NO_DATA) for sample in samples]
    for code in (CROP, WEED):
        plants: list[tuple[Mask, np.ndarray, int]] = []
        for sample, mark in zip(samples, marks, strict=True):
            _, regions, boxes, _ = cv2.connectedComponentsWithStats(
                (sample.mask() == code).view("u1")
            )
            large = 1 + np.flatnonzero(boxes[1:, 4] >= SMALLEST_REGION * mark.size)
            plants += [(mark, regions, region) for region in large]
        for index in rng.permutation(len(plants))[:MARKS_A_CLASS]:
            mark, regions, region = plants[index]
            mark[regions == region] = code
    pairs = zip(samples, marks, strict=True)
    return [Sample(sample.photo, partial(np.copy, mark), sample.group) for sample, mark in pairs]


def quick_row(folder: str) -> None:
    """Ten times, mark plants in three random photos, and score up to six others."""
    model, samples = load_model(), read_dataset(DATA / folder).samples
    draws = []
    for seed in range(DRAWS):
        rng = np.random.default_rng(seed)
        shuffled = [samples[index] for index in rng.permutation(len(samples))]
        adapted = adapt_model(model, marks_on(shuffled[:3], rng))
        scores = [score_model(each, shuffled[3:9]) for each in (model, adapted)]
        draws.append([[each[key] for each in scores] for key in ("crop_hit", "weeds_found")])
    hit, found = np.array(draws).transpose(1, 2, 0)
    cells = ["{:.3f} → {:.3f}".format(*each.mean(axis=1)) for each in (hit, found)]
    worse = ((hit[1] > hit[0]) & (found[1] < found[0])).sum()
    print(f"| `{folder}` |", " | ".join(cells), f"| {worse} |", flush=True)


def main() -> None:
    names = sys.argv[1:] or [*ROWS, "memory", "quick"]
    if set(names) & set(ROWS):
        print(f"| Crop | Photos | {' | '.join(SCORES.values())} | Minutes |")
        print("|---|" + "--:|" * (len(SCORES) + 2))
    for name in names:
        with TemporaryDirectory() as scratch:
            if name == "quick":
                print("\n| Field | Crop hit | Weeds found | Draws that were worse on both |")
                print("|---|---|---|--:|")
                for folder in ("maize/at-oblique", "beet/test"):
                    quick_row(folder)
            elif name == "memory":
                memory_row(Path(scratch))
            else:
                fine_tuning_row(name, Path(scratch))


if __name__ == "__main__":
    main()
