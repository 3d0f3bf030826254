"""Adapting the model to the corrections, and checking it on marked plants that it never saw."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from weedscout.adapt import adapt_model
from weedscout.classes import CODES, GRASS, NAMES, NO_DATA, WEED, WEED_CODES, Mask
from weedscout.evaluation.truth import count_votes, crop_or_weed
from weedscout.grid import cell_edges, resize_codes
from weedscout.labels.dataset import Sample
from weedscout.models import Model
from weedscout.progress import Progress, silent
from weedscout.project.geometry import Layer
from weedscout.project.models import ModelRecord
from weedscout.project.photos import PhotoRecord
from weedscout.project.pictures import box_around
from weedscout.project.project import Project
from weedscout.project.store import ProjectError

HELD_OUT_ONE_IN = 4
"""Every fourth marked plant of a kind is kept out, so this many of each kind are needed."""

_MOST_SHOWN = 24


@dataclass(frozen=True, eq=False)
class _Example:
    """A connected area that the user gave one class, as flat indices into a working grid."""

    record: PhotoRecord
    grid: tuple[int, int]
    cells: NDArray[np.intp]
    code: int


def kind_of(code: int) -> str:
    """Crop, weed or soil: what matters to a hoe."""
    return "weed" if code in WEED_CODES else NAMES[code]


def teach(project: Project, *, progress: Progress = silent) -> ModelRecord:
    """Make a candidate model from the corrections; `project.models.use` keeps it.

    It always starts from the untaught model, so earlier rounds leak nothing into the check.
    """
    current = project.models.active
    origin = project.models.get(current.parent or current.id)
    taught_on, held_out = _split(_examples(project, progress))
    model, groups = project.models.load(origin), _by_photo(taught_on)
    # One scale serves all the examples: that of the placed imagery, if most of them are placed.
    known = [scale for record in groups if (scale := project.results.scale(record, model))]
    scale = median(known) if 2 * len(known) > len(groups) else None
    with TemporaryDirectory(dir=project.store.scratch()) as scratch:
        samples = [
            Sample(
                project.pictures.file(record, Path(scratch)),
                partial(_mask_of, examples),
                group=str(record.id),
            )
            for record, examples in groups.items()
        ]
        adapted = adapt_model(model, samples, scale=scale, progress=progress)
    report = {"taught_on": len(taught_on), **_check(project, current, adapted, held_out, progress)}
    number = 1 + sum(each.parent is not None and each.kept for each in project.models.all())
    return project.models.add(adapted, f"Taught model {number}", parent=origin, check_report=report)


def _examples(project: Project, progress: Progress) -> list[_Example]:
    """Everything marked, in the order of marking within each photo."""
    found = []
    photo_ids = project.history.corrected_photos()
    for done, photo_id in enumerate(photo_ids):
        progress("Gathering your marks", done, len(photo_ids))
        result = project.results.get(photo_id)
        grid = (result.layer.codes.shape[1], result.layer.codes.shape[0])
        found += [_Example(result.record, grid, *area) for area in _areas(result.layer)]
    return found


def _areas(layer: Layer) -> list[tuple[NDArray[np.intp], int]]:
    areas = []
    for code in NAMES:
        marked = layer.codes == code
        if marked.any():
            parts = cv2.connectedComponents(marked.view(np.uint8), connectivity=8)[1].ravel()
            cells = np.flatnonzero(marked)
            cells = cells[np.argsort(parts[cells], kind="stable")]
            starts = np.flatnonzero(np.diff(parts[cells])) + 1
            areas += [(each, code) for each in np.split(cells, starts)]
    return sorted(areas, key=lambda area: layer.order.ravel()[area[0]].min())


def _split(examples: list[_Example]) -> tuple[list[_Example], list[_Example]]:
    """The examples to teach with, and those to check on."""
    seen: Counter[str] = Counter()
    sides: tuple[list[_Example], list[_Example]] = ([], [])
    for example in examples:
        seen[kind_of(example.code)] += 1
        sides[seen[kind_of(example.code)] % HELD_OUT_ONE_IN == 0].append(example)
    if min(seen["crop"], seen["weed"]) < HELD_OUT_ONE_IN:
        raise ProjectError(
            f"Mark at least {HELD_OUT_ONE_IN} crop plants and {HELD_OUT_ONE_IN} weeds first. "
            f"So far: {seen['crop']} and {seen['weed']}."
        )
    return sides


def _by_photo(examples: list[_Example]) -> dict[PhotoRecord, list[_Example]]:
    groups: dict[PhotoRecord, list[_Example]] = {}
    for example in examples:
        groups.setdefault(example.record, []).append(example)
    return groups


def _mask_of(examples: list[_Example]) -> Mask:
    mask = np.full(examples[0].grid[::-1], NO_DATA, np.uint8)
    for example in examples:
        mask.ravel()[example.cells] = example.code
    return resize_codes(mask, examples[0].record.size)


def _check(
    project: Project, old: ModelRecord, new: Model, held_out: list[_Example], progress: Progress
) -> dict[str, Any]:
    """How each model calls the held-out plants, per kind and one by one."""
    sensitivity, plants = project.results.sensitivity, []
    groups = _by_photo(held_out)
    for done, (record, examples) in enumerate(groups.items()):
        progress("Checking on plants kept out", done, len(groups))
        before, after = (
            resize_codes(seen.scene(sensitivity).grid_mask, examples[0].grid).ravel()
            for seen in (
                project.results.observation(record, old),
                project.results.observe(record, new),
            )
        )
        plants += [_compare(example, before, after) for example in examples]
    progress("Checking on plants kept out", len(groups), len(groups))

    scores: dict[str, Counter[str]] = {}
    for plant in plants:
        tally = scores.setdefault(kind_of(CODES[plant["marked"]]), Counter())
        tally.update(plants=1, before=int(plant["right_before"]), after=int(plant["right_after"]))
    # Changes come first, and among them those for the worse.
    plants.sort(key=lambda each: (each["right_before"] == each["right_after"], each["right_after"]))
    return {"compared_with": old.name, "scores": scores, "plants": plants[:_MOST_SHOWN]}


def _compare(example: _Example, before: Mask, after: Mask) -> dict[str, Any]:
    plant = {"photo": example.record.id, "box": _box(example), "marked": NAMES[example.code]}
    for when, predicted in (("before", before), ("after", after)):
        call = _call(predicted[example.cells])
        plant |= {when: NAMES[call], f"right_{when}": kind_of(call) == kind_of(example.code)}
    return plant


def _call(predicted: Mask) -> int:
    """A model's class for a region, by the rule that `evaluate` scores with."""
    votes = count_votes(np.zeros(len(predicted), np.intp), predicted, 1)
    call = int(crop_or_weed(votes)[0])
    return GRASS + int(votes[0, GRASS:].argmax()) if call == WEED else call


def _box(example: _Example) -> tuple[int, int, int]:
    size = example.record.size
    rows, columns = np.divmod(example.cells, example.grid[0])
    left, right = cell_edges(example.grid[0], size[0])[[columns.min(), columns.max() + 1]].tolist()
    top, bottom = cell_edges(example.grid[1], size[1])[[rows.min(), rows.max() + 1]].tolist()
    return box_around((left, top, right - left, bottom - top), size)
