"""The pictures of a scouting report: its worst spots, and weeds drawn by lot."""

import cv2
import numpy as np

from weedscout import reporting
from weedscout.classes import COLOURS, NAMES, WEED, Rgb
from weedscout.core.grid import resize_rgb
from weedscout.core.plants import Plants
from weedscout.core.tiling import Window
from weedscout.geo.tangent_plane import Plane
from weedscout.images.close_up import box_around
from weedscout.scouting import words
from weedscout.scouting.overview import Overview, Spots
from weedscout.scouting.page import Page
from weedscout.scouting.survey_area import places_of

CAPTIONS = NAMES | {WEED: "type not known"}
WEEDS_SHOWN = 24
WEED_PX, SPOT_PX = 220, 440
SPOT_CM = 100
LARGEST_PX = 4000
GONE = "There are no close-ups of files that were moved or changed since they were detected."


def weed_sample(page: Page, overview: Overview) -> list[str]:
    """Every weed has the same chance, and the same findings give the same weeds."""
    (drawn, total), pictures = _drawn(overview), []
    if not len(drawn):
        return []
    for weed in (drawn[index] for index in range(len(drawn))):
        if (rgb := _picture(page, overview, weed, WEED_PX, frame=True)) is not None:
            length, what = weed.length_cm[0], str(weed.species[0]) or CAPTIONS[weed.code[0]]
            size = page.say.size(length).replace(" ", "\N{NO-BREAK SPACE}") if length > 0 else ""
            name = overview.images[weed.image[0]].name if len(overview.images) > 1 else ""
            caption = ", ".join(filter(None, (what, size))) + "\n" + name
            pictures.append(reporting.picture(rgb, caption.strip()))
    return [
        reporting.heading("A sample of the weeds"),
        reporting.text(
            f"These {len(drawn)} of the {total:,} weeds were picked at random. If some are crop, "
            "straw or stones, the figures are too high by about that share. Weeds that were "
            "missed do not show here."
        ),
        *([reporting.note(GONE)] if len(pictures) < len(drawn) else []),
        reporting.gallery(pictures, columns=6),
    ]


def _drawn(overview: Overview) -> tuple[Plants, int]:
    """Those with the lowest lots, and the number of all."""
    rng, total, parts, lots = np.random.default_rng(0), 0, [], [np.zeros(0)]
    for weeds in overview.weeds():
        known = np.flatnonzero(weeds.width)
        own, total = rng.random(len(known)), total + len(weeds)
        lowest = np.sort(own.argsort()[:WEEDS_SHOWN])
        parts.append(weeds[known[lowest]])
        lots.append(own[lowest])
    return Plants.concatenate(parts)[np.sort(np.concatenate(lots).argsort()[:WEEDS_SHOWN])], total


def worst_spots(page: Page, overview: Overview, spots: Spots, plane: Plane) -> list[str]:
    """Their table, and a close-up of each."""
    rows, pictures, amounts = [], [], spots.amounts
    there = [each[np.isin(spots.of(each), overview.worst)] for each in overview.weeds()]
    for rank, spot in enumerate(overview.worst, 1):
        name, place = "", np.ravel(plane.to_degrees(*spots.places[spot]))
        if len(
            own := Plants.concatenate([each[spots.of(each) == spot] for each in there if len(each)])
        ):
            weed = _central(own)
            name = overview.images[weed.image[0]].name
            place = places_of(weed)[0] if spot < spots.cells else place
            if (rgb := _picture(page, overview, weed, SPOT_PX, frame=False)) is not None:
                pictures.append(reporting.picture(rgb, f"Spot {rank}"))
        density = page.say.density(amounts.density("weeds")[spot])
        at_least = words.at_least(amounts[[spot]].is_mat and amounts.is_scaled[spot])
        cover = words.percent(amounts.cover("weeds")[spot])
        rows.append([str(rank), name, f"{place[1]:.6f}, {place[0]:.6f}", at_least + density, cover])
    if not rows:
        return []
    header = ["Spot", "Image", "Latitude, longitude", f"Weeds per {page.say.square}", "Weed cover"]
    return [
        reporting.heading("The worst spots", 3),
        reporting.table(header, rows, text_columns=3),
        reporting.gallery(pictures, columns=3),
    ]


def _central(weeds: Plants) -> Plants:
    """Of some weeds, the one nearest their middle, in the image that shows most of them."""
    weeds = weeds[weeds.image == np.bincount(weeds.image).argmax()]
    middles = np.nan_to_num(weeds.centroids)
    return weeds[np.hypot(*(middles - np.median(middles, axis=0)).T).argmin()]


def _picture(
    page: Page, overview: Overview, weed: Plants, pixels: int, *, frame: bool
) -> Rgb | None:
    """One weed in its frame, or else a square metre around it."""
    if not weed.width[0]:
        return None
    box = (weed.left, weed.top, weed.width, weed.height)
    image, bounds = overview.images[weed.image[0]], Window(*(int(each[0]) for each in box))
    metre = SPOT_CM * max(bounds[2:]) / weed.length_cm[0]
    least = 80 if frame else round(metre) if np.isfinite(metre) else max(image.size)
    left, top, side = box_around(bounds, image.size, least)
    trim = max(0, side - LARGEST_PX) // 2
    left, top, side = left + trim, top + trim, side - 2 * trim
    if (square := page.findings.originals.close_up(image.name, (left, top, side))) is None:
        return None
    rgb = resize_rgb(square, (pixels, pixels)).copy()
    if frame:
        start = np.subtract(bounds[:2], (left, top)) * pixels // side - 5
        end = start + np.multiply(bounds[2:], pixels) // side + 10
        cv2.rectangle(rgb, start.tolist(), end.tolist(), COLOURS[weed.code[0]], 2)
    return rgb
