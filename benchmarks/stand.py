"""Print the figures of docs/stand.md and docs/another-crop.md. Name parts to run only those."""

from collections.abc import Iterator

import numpy as np

from benchmarks.inputs import DATA
from benchmarks.parts import run_parts
from recipes.maize.held_out import half_of
from weedscout import Model
from weedscout.classes import CROP
from weedscout.evaluation.scores import Tally
from weedscout.from_rows import teach_from_rows
from weedscout.images.find import find_inputs
from weedscout.labels import read_dataset

CROPS = {
    "beet": ("train", {}),
    "soy": ("train", {"caruru_weed": "broadleaf"}),
    "bean": ("train-b", {"unknown": "weed"}),
}
CLOSE_UPS = 30


def counts(model: Model) -> Iterator[str]:
    yield "| Set | Photos | Marked plants | Counted | Count error |"
    for name in ("us-plots", "us-notill"):
        samples = half_of(DATA, name, reported=True)
        true = np.array([(each.plants.code == CROP).sum() for each in samples if each.plants])
        counted = np.array([model.detect(each.photo).rows.overall().plants for each in samples])
        error = np.abs(counted - true).sum() / true.sum()
        yield f"| `maize/{name}` | {len(samples)} | {true.sum()} | {counted.sum()} | {error:.1%} |"


def close_ups(model: Model) -> Iterator[str]:
    for name in ("plants-sorghum/test", "cauliflower", "sesame"):
        photos = [each.path for each in find_inputs([DATA / name]) if "masks" not in each.label]
        photos = photos[:: -(len(photos) // CLOSE_UPS)][:CLOSE_UPS]
        with_rows = sum(len(model.detect(path).rows) > 0 for path in photos)
        yield f"{name}: rows in {with_rows} of {len(photos)} photos"


def crops(model: Model) -> Iterator[str]:
    yield "| Test folder | With rows | Default | `--crop rows` | `train --from-rows` | Both |"
    for name, (train, classes) in CROPS.items():
        taught = teach_from_rows(
            model,
            [each.path for each in find_inputs([DATA / name / train])][
                :: 3 if name == "soy" else 1
            ],
        )
        samples = read_dataset(DATA / name / "test", classes).samples
        tallies, with_rows = (Tally(), Tally(), Tally(), Tally()), 0
        for sample in samples:
            seen, truth = model.examine(model.read(sample.photo)), sample.mask()
            learnt = taught.model.examine(seen.photo)
            scenes = (
                seen.in_rows("maize", only_maize=model.only_maize),
                seen.in_rows("rows"),
                learnt.in_rows(),
                learnt.in_rows("rows"),
            )
            with_rows += len(scenes[1].rows) > 0
            for tally, scene in zip(tallies, scenes, strict=True):
                tally.add(truth, scene.grid_mask)
        scores = (tally.scores() for tally in tallies)
        cells = " | ".join(f"{each['crop_hit']:.2f}, {each['weeds_found']:.2f}" for each in scores)
        yield f"| `{name}` | {with_rows} of {len(samples)} | {cells} |"


if __name__ == "__main__":
    run_parts("stand", __doc__, counts, close_ups, crops)
