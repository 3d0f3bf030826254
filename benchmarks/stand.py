"""Print the figures for rows, the stand and other crops. Name parts to run only those."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import scipy
from PIL import Image

from benchmarks.inputs import DATA
from benchmarks.parts import run_parts
from recipes.maize.held_out import half_of
from weedscout import Model
from weedscout.classes import CROP, WEED
from weedscout.evaluation.evaluate import score_model
from weedscout.evaluation.truth import count_votes, crop_or_weed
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
    yield "|---|--:|--:|--:|--:|"
    for name in ("us-plots", "us-notill"):
        samples = half_of(DATA, name, reported=True)
        true = np.array([(each.plants.code == CROP).sum() for each in samples if each.plants])
        counted = np.array([model.detect(each.photo).rows.overall().plants for each in samples])
        error = np.abs(counted - true).sum() / true.sum()
        yield f"| `maize/{name}` | {len(samples)} | {true.sum()} | {counted.sum()} | {error:.1%} |"


def close_ups(model: Model) -> Iterator[str]:
    yield "| Close-ups | Photos | Given rows |"
    yield "|---|--:|--:|"
    for name in ("plants-sorghum/test", "cauliflower", "sesame"):
        photos = [each.path for each in find_inputs([DATA / name]) if "masks" not in each.label]
        photos = photos[:: -(len(photos) // CLOSE_UPS)][:CLOSE_UPS]
        with_rows = sum(len(model.detect(path).rows) > 0 for path in photos)
        yield f"| `{name}` | {len(photos)} | {with_rows} |"


def crops(model: Model) -> Iterator[str]:
    yield "| Test folder | Default | `--crop NAME` | `train --from-rows` | Both |"
    yield "|---|--:|--:|--:|--:|"
    for name, (train, classes) in CROPS.items():
        photos = [each.path for each in find_inputs([DATA / name / train])]
        taught = teach_from_rows(model, photos[:: 3 if name == "soy" else 1]).model
        samples = read_dataset(DATA / name / "test", classes).samples
        runs = product((model, taught), ("maize", name))
        scores = (score_model(each, samples, crop=crop) for each, crop in runs)
        cells = " | ".join(f"{each['crop_hit']:.2f}, {each['weeds_found']:.2f}" for each in scores)
        yield f"| `{name}` | {cells} |"


def potato(model: Model) -> Iterator[str]:
    """The eastern half, by every labelled region. The western half steered the settings."""
    truth = np.asarray(Image.open(DATA / "potato/mosaic-mask.png"))
    east = np.s_[:, truth.shape[1] // 2 :]
    yield "| `--crop` | Rows found, of 40 in all | Potato called weed | Weeds found |"
    yield "|---|--:|--:|--:|"
    for crop in ("maize", "potato"):
        scene, called_weed = model.detect(DATA / "potato/mosaic.tif", crop=crop), []
        mask = scene.mask[east]
        for code in (CROP, WEED):
            regions, count = scipy.ndimage.label(truth[east] == code, np.ones((3, 3)))
            votes = count_votes(regions[regions > 0] - 1, mask[regions > 0], count)
            called_weed.append(f"{(crop_or_weed(votes) == WEED).mean():.2f} of {count}")
        yield f"| `{crop}` | {len(scene.rows)} | {' | '.join(called_weed)} |"


if __name__ == "__main__":
    run_parts("stand", __doc__, counts, close_ups, crops, potato)
