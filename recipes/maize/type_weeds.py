"""Ask a pretrained vision-language model for the types of the untyped weeds.

`python -m recipes.maize.type_weeds FOLDER...` prints draft rows for verdicts.csv, with its logit
of grass. They need correcting from contact sheets. It needs the `transformers` package.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
from scipy.ndimage import find_objects
from transformers import AutoModel, AutoTokenizer

from recipes.maize.folders import FOLDERS, Folder
from recipes.maize.verdicts import regions_of
from weedscout.classes import WEED, Mask, Rgb

TEACHER = "google/siglip-base-patch16-224"
CAPTIONS = (
    ("a tuft of grass", "thin blades of grass", "a grass seedling", "a sedge", "crabgrass"),
    (
        "a broadleaf weed",
        "a seedling with round leaves",
        "a thistle rosette",
        "a dicot seedling",
        "a chamomile rosette",
    ),
)
SIDE_PX = 128
"""Most cut-outs are smaller, so the teacher's usual 224 px would only cost time."""


class Teacher:
    """Compares cut-outs with plain captions."""

    def __init__(self) -> None:
        self.model = AutoModel.from_pretrained(TEACHER).eval()
        texts = [f"a photo of {each} growing in soil." for kind in CAPTIONS for each in kind]
        words = AutoTokenizer.from_pretrained(TEACHER)(
            texts, padding="max_length", return_tensors="pt"
        )
        captions = self.model.text_model(**words).pooler_output
        self.captions = torch.nn.functional.normalize(captions) * self.model.logit_scale.exp()

    def grassiness(self, cut_outs: list[Rgb]) -> list[float]:
        """The logit of grass against broadleaf for each cut-out."""
        square = [
            cv2.resize(c, (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_CUBIC) for c in cut_outs
        ]
        pixels = torch.tensor(np.stack(square)).permute(0, 3, 1, 2) / 127.5 - 1
        seen = self.model.vision_model(pixels, interpolate_pos_encoding=True).pooler_output
        likeness = torch.nn.functional.normalize(seen) @ self.captions.T
        grass, broadleaf = likeness.view(len(cut_outs), 2, -1).logsumexp(2).T
        return (grass - broadleaf).tolist()


def cut_outs(rgb: Rgb, mask: Mask, folder: Folder) -> Iterator[tuple[int, int, Rgb]]:
    """A pixel of each untyped weed that is large enough to type, and the square around it."""
    regions = regions_of(mask, WEED, mats=folder.mats)
    for number, box in enumerate(find_objects(regions), 1):
        if box is None:
            continue
        inside = np.pad(regions[box] == number, 1).astype(np.uint8)
        length = max(inside.shape)
        if length >= folder.typed_from_px and inside.sum() >= 1.5 * folder.typed_from_px:
            deepest = cv2.distanceTransform(inside, cv2.DIST_L2, 3).argmax()
            down, across = np.unravel_index(deepest, inside.shape)
            middle = ((box[1].start + box[1].stop) / 2, (box[0].start + box[0].stop) / 2)
            square = cv2.getRectSubPix(rgb, (round(1.1 * length) + 4,) * 2, middle)
            yield int(box[1].start + across - 1), int(box[0].start + down - 1), np.asarray(square)


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", choices=FOLDERS)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    options = parser.parse_args()
    teacher = Teacher()
    for name in options.folders:
        folder = FOLDERS[name]
        for sample in folder.samples(options.data):
            if found := list(cut_outs(*folder.read(sample), folder)):
                logits = teacher.grassiness([square for _, _, square in found])
                for (x, y, _), logit in zip(found, logits, strict=True):
                    verdict = "grass" if logit > 0 else "broadleaf"
                    print(f"{name},{sample.photo.name},{x},{y},{verdict},{logit:.1f}", flush=True)


if __name__ == "__main__":
    main()
