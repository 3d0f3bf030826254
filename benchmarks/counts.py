"""Print how right the counts are, and how they change with the camera's height."""

import csv
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.inputs import DATA
from benchmarks.parts import run_parts
from recipes.maize.folders import FOLDERS
from weedscout import Model, Plants
from weedscout.aerial.observed_photo import observe_photo
from weedscout.aerial.placing import Placing
from weedscout.aerial.viewpoint import find_viewpoint
from weedscout.classes import is_weed
from weedscout.classify.decision import classify
from weedscout.images.read import read_photo
from weedscout.labels import read_dataset

ASSUMED_WIDTH_M = 1.0
HEIGHTS = (1, 0.7, 0.5)


def errors(model: Model) -> Iterator[str]:
    yield "| Set | Plants | Photos | True | Counted | Count error | Correlation |"
    yield "|---|---|--:|--:|--:|--:|--:|"
    bean = read_dataset(DATA / "bean/test", {"unknown": "weed"}).samples
    true = [is_weed(each.plants.code) for each in bean if each.plants]
    fallow = [model.detect(each.photo, crop="none").plants for each in bean]
    in_rows = [model.detect(each.photo, crop="rows").plants for each in bean]
    yield _row("`bean/test`, `--crop none`", "all", list(map(len, true)), list(map(len, fallow)))
    yield _row("`bean/test`, `--crop rows`", "weeds", list(map(sum, true)), _weeds(in_rows))

    folder = DATA / "maize/es-sand"
    with (folder / "counts.csv").open() as file:
        published = {row.pop("image").lower(): row for row in csv.DictReader(file)}
    photos = sorted(path for path in folder.rglob("*") if path.name.lower() in published)
    held_out = [path for path in photos if path.name.startswith(FOLDERS["es-sand"].held_out)]
    counts = [published[path.name.lower()] for path in held_out]
    plants = [model.detect(path).plants for path in held_out]
    maize = [int(each["maize"]) for each in counts]
    weeds = [sum(map(int, each.values())) - int(each["maize"]) for each in counts]
    yield _row("`es-sand`, held out", "weeds", weeds, _weeds(plants))
    yield _row("`es-sand`, held out", "maize", maize, [sum(~each.is_weed) for each in plants])


def heights(model: Model) -> Iterator[str]:
    """A lower phone is the middle of a photo, enlarged. Weeds count where every height sees."""
    yield f"| Weeds counted | {' | '.join(f'At {each:.0%} of the height' for each in HEIGHTS)} |"
    yield "|---|" + "--:|" * len(HEIGHTS)
    totals = np.zeros((2, len(HEIGHTS)), int)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "lower.bmp")
        for original in sorted((DATA / "maize/at-oblique/images").iterdir()):
            whole = Image.fromarray(read_photo(original).rgb)
            size = np.array(whole.size)
            for column, share in enumerate(HEIGHTS):
                box = (*(size * (1 - share) / 2), *(size * (1 + share) / 2))
                whole.resize(whole.size, Image.Resampling.BICUBIC, box).save(path)
                for line, width in enumerate((None, ASSUMED_WIDTH_M * share)):
                    view = find_viewpoint(path, model, Placing(photo_width=width))
                    plants = classify(
                        observe_photo(path, view, model).evidence, model.classifier
                    ).plants
                    off = np.abs(np.column_stack([plants.stem_x, plants.stem_y]) / size - 0.5)
                    is_shared = off.max(axis=1) * share < 0.45 * min(HEIGHTS)
                    totals[line, column] += (plants.is_weed & is_shared).sum()
    for title, line in zip(("without a scale", "with `--photo-width`"), totals, strict=True):
        yield f"| {title} | {' | '.join(map(str, line))} |"


def _weeds(tables: list[Plants]) -> list[int]:
    return [int(each.is_weed.sum()) for each in tables]


def _row(name: str, kind: str, true: Sequence[int], counted: Sequence[int]) -> str:
    error = np.abs(np.subtract(counted, true)).sum() / sum(true)
    figures = (
        f"{sum(true):,} | {sum(counted):,} | {error:.0%} | {np.corrcoef(true, counted)[0, 1]:.2f}"
    )
    return f"| {name} | {kind} | {len(true)} | {figures} |"


if __name__ == "__main__":
    run_parts("counts", __doc__, errors, heights)
