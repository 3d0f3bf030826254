"""Print how well effective doses are found on real tiles, whose weeds are erased along a curve."""

import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from benchmarks.inputs import DATA
from benchmarks.parts import run_parts
from weedscout import Model
from weedscout.batch import detect_files
from weedscout.classes import CROP, Rgb, is_weed
from weedscout.images.read import read_photo
from weedscout.reports import report

DOSES = (0, 10, 20, 40, 80, 160, 320)
ED50, SLOPE = 40, 2.25
DRAWS = 3
TILE_M = 1.5
MEASURES = {"weeds_per_m2": "count", "weeds_cover": "cover", "weeds_green_cover": "green cover"}


def curve(model: Model) -> Iterator[str]:
    """Each draw of each tile is a block, with a plot for each dose."""
    rng, folder = np.random.default_rng(0), DATA / "maize/de-drone"
    with tempfile.TemporaryDirectory() as name:
        scratch, lines = Path(name), ["image,plot,treatment,block,dose"]
        tiles = sorted(folder.glob("images/2023-06-06*"))
        for block, (tile, _) in enumerate(product(tiles, range(DRAWS))):
            mask = np.asarray(Image.open(folder / f"masks/{tile.stem}.png"))
            count, weeds = cv2.connectedComponents(is_weed(mask).astype(np.uint8))
            for dose in DOSES:
                share = 1 - 1 / (1 + (dose / ED50) ** SLOPE)
                dead = rng.permutation(count - 1)[: int(share * (count - 1) + rng.random())] + 1
                erased = _erased(read_photo(tile).rgb, np.isin(weeds, dead), mask == CROP)
                Image.fromarray(erased).save(scratch / f"{block}-{dose}.png")
                lines.append(f"{block}-{dose},{dose},Herbicide,{block},{dose}")
        (scratch / "plots.csv").write_text("\n".join(lines))
        detect_files(scratch, scratch / "found", model, photo_width=TILE_M)
        curves = report(scratch / "found", plots=scratch / "plots.csv").dose_response
    yield "| Measure | ED50 | ED90 | Floor |"
    yield "|---|---|---|--:|"
    yield f"| true | {ED50} | {ED50 * 9 ** (1 / SLOPE):.0f} | 0% |"
    for row in curves:
        if row["measure"] in MEASURES:
            doses = (
                "{:.0f} ({:.0f} to {:.0f})".format(*(row[name + e] for e in ("", "_low", "_high")))
                if row[name]
                else row["note"]
                for name in ("ed50", "ed90")
            )
            floor = row["lower"] / row["upper"] if row["upper"] else np.nan
            yield f"| {MEASURES[row['measure']]} | {' | '.join(doses)} | {floor:.0%} |"


def _erased(rgb: Rgb, dead: np.ndarray, crop: np.ndarray) -> Rgb:
    """With the soil around them drawn over the dead weeds."""
    gone = cv2.dilate(dead.astype(np.uint8), np.ones((7, 7), np.uint8)) & ~crop
    return np.asarray(cv2.inpaint(rgb, gone.astype(np.uint8), 3, cv2.INPAINT_TELEA))


if __name__ == "__main__":
    run_parts("doses", __doc__, curve)
