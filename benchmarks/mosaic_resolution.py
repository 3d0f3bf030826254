"""Print the bundled model's scores on labelled photos, shrunk to coarser and coarser ground."""

from itertools import takewhile

import cv2
import numpy as np
from PIL import Image

from benchmarks.inputs import DATA
from weedscout import load_model
from weedscout.evaluation.scores import Tally
from weedscout.grid import scaled_size
from weedscout.images.read import read_photo

# The photos record no scale. These lengths come from counting the maize along the row, at the
# usual 17 cm from plant to plant, so they may be off by a third.
LONG_SIDE_MM = {"at-loam": 1350, "at-tracks": 1200, "at-ridges": 1800, "fr-robot-a": 600}
PHOTOS_A_FIELD = 10
MM_PER_PX = (1.5, 2, 2.5, 3, 4, 5, 10, 22)
MOST_LOSS = 0.1
HIGHER_IS_BETTER = (1, -1, 1, 1)


def main() -> None:
    model = load_model()
    tallies = {mm: Tally() for mm in MM_PER_PX}
    for field, long_side in LONG_SIDE_MM.items():
        paths = sorted((DATA / "maize" / field / "images").iterdir())
        for path in paths[:: max(1, len(paths) // PHOTOS_A_FIELD)][:PHOTOS_A_FIELD]:
            photo = read_photo(path)
            with Image.open(path.parents[1] / "masks" / f"{path.stem}.png") as mask:
                truth = np.asarray(mask)
            for mm, tally in tallies.items():
                size = scaled_size(photo.size, long_side / mm / max(photo.size))
                rgb = cv2.resize(photo.rgb, size, interpolation=cv2.INTER_AREA)
                scale = min(1, mm / model.info.ground_mm_per_px)
                tally.add(truth, model.detect(rgb, scale=scale).grid_mask)

    keys = ("weeds_found", "crop_hit", "weed_iou", "crop_iou")
    print("| mm a pixel | Weeds found | Crop hit | Weed IoU | Crop IoU |\n|--:|--:|--:|--:|--:|")
    table = {mm: np.array([each.scores()[key] for key in keys]) for mm, each in tallies.items()}
    for mm, scores in table.items():
        print(f"| {mm:g} | {' | '.join(f'{score:.2f}' for score in scores)} |")

    def holds(mm: float) -> bool:
        loss = (table[MM_PER_PX[0]] - table[mm]) * HIGHER_IS_BETTER
        return loss.max() <= MOST_LOSS

    *_, limit = takewhile(holds, MM_PER_PX)
    print(f"\nNo score loses more than {MOST_LOSS} down to {limit:g} mm a pixel.")


if __name__ == "__main__":
    main()
