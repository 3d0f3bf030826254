"""Print how many weeds are still found in other colours, under motion blur and in long shadows.

The weeds are real, and were not trained on. The changes are simulated, in another way than
training does it. Each share is of the weeds that are found in the unchanged picture.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from benchmarks.unseen_weeds import labelled_photos, lone_weeds, potato_half
from benchmarks.weed_size import call_of
from weedscout import load_model
from weedscout.classes import NO_DATA, SOIL, Mask, Rgb, is_weed
from weedscout.core.grid import resize_codes, resize_rgb, scaled_size
from weedscout.models import Model

# Hue in degrees, the range that saturation is kept in, and a factor on brightness.
COLOURS = {
    "purple": (300, (0.35, 1), 0.9),
    "red-brown": (10, (0.5, 1), 1.0),
    "yellow": (55, (0.55, 1), 1.35),
    "bleached": (60, (0.05, 0.12), 1.7),
}
BLUR_PX = 10
SHADOW_PX = 60


def recoloured(colour: str, whole: bool, rgb: Rgb, mask: Mask) -> Rgb:
    """With its weeds in that colour: all over, or in every other band of 8 px."""
    hue, saturations, brighter = COLOURS[colour]
    hsv = cv2.cvtColor(rgb.astype(np.float32) / 255, cv2.COLOR_RGB2HSV)
    weeds = is_weed(mask)
    # Outlines are loose in places and tight in others, and no green rim may be left.
    red, green, blue = cv2.split(rgb.astype(np.float32))
    leafy = (green - 0.75 * red - 0.25 * blue) / (red + green + blue + 40)
    ground, leaf = np.median(leafy[mask == SOIL]), np.percentile(leafy[weeds], 75)
    near = cv2.dilate(weeds.view(np.uint8), np.ones((7, 7), np.uint8)) * (weeds | (mask == SOIL))
    share = near * ((leafy - ground) / max(leaf - ground, 0.01)).clip(0, 1)
    if not whole:
        share *= np.arange(mask.shape[1]) // 8 % 2
    hsv[..., 0], hsv[..., 1] = hue, hsv[..., 1].clip(*saturations)
    hsv[..., 2] = (hsv[..., 2] * brighter).clip(0, 0.96)
    changed = cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB) * 255
    return (rgb + share[..., None] * (changed - rgb)).round().astype(np.uint8)


def smeared(rgb: Rgb, mask: Mask) -> Rgb:
    return np.asarray(cv2.blur(rgb, (BLUR_PX, 1)))


def shadowed(rgb: Rgb, mask: Mask) -> Rgb:
    """Every plant casts a long shadow, on the soil and on the weeds."""
    plants = ((mask != SOIL) & (mask != NO_DATA)).astype(np.float32)
    cast = [np.roll(plants, (step // 2, step), (0, 1)) for step in range(12, SHADOW_PX + 1, 4)]
    shade = cv2.GaussianBlur(np.max(cast, axis=0), (0, 0), 1.2)[..., None]
    return (rgb * (1 - shade * (0.62, 0.58, 0.5))).astype(np.uint8)


CHANGES: dict[str, Callable[[Rgb, Mask], Rgb]] = {
    **{name: partial(recoloured, name, True) for name in COLOURS},
    **{f"half {name}": partial(recoloured, name, False) for name in COLOURS},
    f"{BLUR_PX} px of motion blur": smeared,
    "long shadows": shadowed,
}


def pictures(steer: bool) -> Iterator[tuple[str, Rgb, Mask]]:
    """Drone tiles as they are, and phone photos reduced until their weeds are as small."""
    for rgb, mask in labelled_photos("de-drone"):
        yield "`de-drone`", rgb, mask
    for rgb, mask in labelled_photos("beet"):
        size = scaled_size(mask.shape[::-1], 640 / max(mask.shape))
        yield "`beet`", resize_rgb(rgb, size), resize_codes(mask, size)
    for rgb, mask in potato_half(reported=not steer):
        yield "`potato`", rgb, mask


def found_in(model: Model, rgb: Rgb, mask: Mask, weeds: list) -> NDArray[np.bool_]:
    codes = model.detect(rgb, scale=1).grid_mask
    calls = [call_of(codes[rows, columns], mask[rows, columns]) for rows, columns, _ in weeds]
    return ~np.isin(calls, ("missed", "crop"))


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.hard_weeds", description=__doc__)
    parser.add_argument("-m", "--model")
    parser.add_argument("--steer", action="store_true", help="use the western half of `potato`")
    options = parser.parse_args()
    # Of no named crop, or weeds in the rows of beet and potato would be taken for those.
    model = load_model(options.model).with_info(crop=None)
    still = defaultdict(lambda: defaultdict(list))
    for name, rgb, mask in pictures(options.steer):
        if weeds := list(lone_weeds(mask, shortest_px=10)):
            at_first = found_in(model, rgb, mask, weeds)
            for change, changed in CHANGES.items():
                still[change][name].extend(
                    found_in(model, changed(rgb, mask), mask, weeds)[at_first]
                )

    heads = [f"{name}, {len(found)} weeds" for name, found in still["purple"].items()]
    print(f"| Change | {' | '.join(heads)} |\n|---|{'--:|' * len(heads)}")
    for change, sets in still.items():
        print(f"| {change} | {' | '.join(f'{np.mean(each):.0%}' for each in sets.values())} |")


if __name__ == "__main__":
    main()
