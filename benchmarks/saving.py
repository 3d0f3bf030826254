"""Print the weeds and the clean ground that are sprayed, from a mosaic to the map.

One mosaic is real plots of maize without weeds, laid end to end, with real weeds pasted in. The
other is a real field of potato.
"""

import argparse
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np
import rasterio
import shapely
from PIL import Image
from rasterio.windows import Window

from benchmarks.inputs import DATA
from benchmarks.unseen_weeds import SETS, labelled_photos, lone_weeds
from recipes.maize.held_out import half_of
from weedscout import Model, load_model
from weedscout.batch import detect_files
from weedscout.classes import SOIL, WEED, Rgb
from weedscout.core.grid import scaled_size
from weedscout.core.plants import Plants
from weedscout.geo.crs import to_wgs84
from weedscout.geo.geopackage import read_survey
from weedscout.geo.prescription import SprayOptions, prescribe
from weedscout.geo.survey import Survey
from weedscout.geo.tangent_plane import Plane
from weedscout.images.read import read_photo

PLOT_MM = 3.3
WITH_SEEDLINGS = ("500051", "500057", "500217", "500223")
"""Model-labelled, from cut-outs of each plot's greenest specks away from the maize."""
FLIGHTS = ((PLOT_MM, 4), (10, 10))
"""Millimetres a pixel, and the smallest weed in cm. Weeds are up to half as long again."""
SETTINGS = (SprayOptions(rate=200, cell=0.5, margin=0.25), SprayOptions(rate=200))
WEEDS, PATCH_M = 90, 12
CRS, CORNER = "EPSG:32633", (500_000, 5_300_000)

Row = tuple[str, Survey, Plants]
"""A field, what was found in it, and its true weeds."""
Cutting = tuple[np.ndarray, float]
"""A weed as RGBA, with its colours times its alpha and relative to its soil; and its length."""


def clean_strip(reported: bool) -> Rgb:
    plots = [
        read_photo(sample.photo).rgb
        for sample in half_of(DATA, "us-plots", reported=reported)
        if sample.photo.stem not in WITH_SEEDLINGS
    ]
    height = min(map(len, plots))
    return np.hstack([plot[(len(plot) - height) // 2 :][:height] for plot in plots])


def cuttings_of(name: str) -> list[Cutting]:
    cuttings = []
    for rgb, mask in labelled_photos(name):
        soil = rgb[::8, ::8][mask[::8, ::8] == SOIL].mean()
        for rows, columns, length in lone_weeds(mask):
            rgba = np.zeros((np.ptp(rows) + 1, np.ptp(columns) + 1, 4), np.float32)
            colours = np.column_stack([rgb[rows, columns] / soil, np.ones(len(rows))])
            rgba[rows - rows.min(), columns - columns.min()] = colours
            cuttings.append((rgba, length))
    return cuttings


def with_patch(strip: Rgb, sets: list[list[Cutting]], smallest_cm: float) -> tuple[Rgb, np.ndarray]:
    """Paste weeds from each set in turn, never enlarged. Also returns their (x, y, radius) in m."""
    rng, strip, weeds = np.random.default_rng(0), strip.copy(), []
    for cuttings in islice(cycle(sets), WEEDS):
        length = rng.uniform(1, 1.5) * smallest_cm * 10 / PLOT_MM
        long_enough = [each for each in cuttings if each[1] >= length]
        rgba, own_length = long_enough[rng.integers(len(long_enough))]
        size = scaled_size(rgba.shape[1::-1], length / own_length)
        rgba = cv2.resize(rgba, size, interpolation=cv2.INTER_AREA)
        left = strip.shape[1] // 3 + rng.integers(PATCH_M * 1000 / PLOT_MM)
        top = rng.integers(len(strip) - size[1])
        under = strip[top : top + size[1], left : left + size[0]]
        under[:] = (under * (1 - rgba[..., 3:]) + rgba[..., :3] * under.mean()).clip(0, 255)
        weeds.append((left + size[0] / 2, top + size[1] / 2, length / 2))
    return strip, np.array(weeds) * PLOT_MM / 1000


def write_mosaic(path: Path, strip: Rgb, mm_per_px: float) -> None:
    size = scaled_size(strip.shape[1::-1], PLOT_MM / mm_per_px)
    across, down = np.divide(strip.shape[1::-1], size) * PLOT_MM / 1000
    place = rasterio.Affine(across, 0, CORNER[0], 0, -down, CORNER[1])
    with rasterio.open(path, "w", "GTiff", *size, 3, CRS, place, "uint8", tiled=True) as mosaic:
        mosaic.write(np.moveaxis(cv2.resize(strip, size, interpolation=cv2.INTER_AREA), -1, 0))


def sprayed(survey: Survey, options: SprayOptions) -> shapely.Geometry:
    zones = prescribe(survey, options, survey.ground).maps["all"].zones
    return shapely.union_all(zones.polygons[zones.sprayed])


def scores(survey: Survey, truth: Plants) -> list[str]:
    """Clean ground is what a map made from the true weeds leaves."""
    plane, found = Plane(truth.longitude[0], truth.latitude[0]), survey.weeds[survey.weeds.counted]
    (x, y), (true_x, true_y) = (plane.to_metres(w.longitude, w.latitude) for w in (found, truth))
    same = np.hypot(x[:, None] - true_x, y[:, None] - true_y) < truth.radius_m
    false_per_m2 = (~same.any(axis=1)).sum() / plane.square_metres(survey.ground.area)
    cells = [f"{same.any(axis=0).mean():.0%}", f"{false_per_m2:.2f}"]
    for options in SETTINGS:
        zone = sprayed(survey, options)
        clean = survey.ground - sprayed(replace(survey, weeds=truth), options)
        cells.append(f"{shapely.intersects_xy(zone, truth.longitude, truth.latitude).mean():.0%}")
        cells.append(f"{(zone & clean).area / clean.area:.0%}")
    return cells


def pasted(model: Model, steer: bool, folder: Path) -> Iterator[Row]:
    """Weeds of the smallest size that is promised, in one patch of a clean field."""
    sets, strip = [cuttings_of(name) for name in SETS], clean_strip(reported=not steer)
    for mm_per_px, smallest_cm in FLIGHTS:
        found = folder / f"{smallest_cm}-cm"
        weedy, weeds = with_patch(strip, sets, smallest_cm)
        write_mosaic(mosaic := found.with_suffix(".tif"), weedy, mm_per_px)
        detect_files(mosaic, found, model, smallest_weed_cm=smallest_cm)
        places = to_wgs84(CRS)(CORNER[0] + weeds[:, 0], CORNER[1] - weeds[:, 1])
        name = f"`us-plots` at {mm_per_px:g} mm, weeds of {smallest_cm}–{1.5 * smallest_cm:g} cm"
        yield name, read_survey(found), weeds_at(*places, weeds[:, 2])


def potato(model: Model, steer: bool, folder: Path) -> Iterator[Row]:
    """Half of a real orthomosaic, with the weeds that its authors labelled."""
    with rasterio.open(DATA / "potato/mosaic.tif") as whole:
        half = Window(0 if steer else whole.width // 2, 0, whole.width // 2, whole.height)
        crs, place, pixels = whole.crs, whole.window_transform(half), whole.read(window=half)
    mosaic = folder / "potato.tif"
    with rasterio.open(mosaic, "w", "GTiff", *pixels.shape[::-1], crs, place, "uint8") as file:
        file.write(pixels)
    detect_files(mosaic, folder / "potato", model, crop="potato")
    with Image.open(DATA / "potato/mosaic-mask.png") as file:
        weeds = np.asarray(file)[half.toslices()] == WEED
    _, _, boxes, centres = cv2.connectedComponentsWithStats(weeds.view(np.uint8))
    places = to_wgs84(crs.to_string())(*place * (centres[1:] + 0.5).T)
    truth = weeds_at(*places, boxes[1:, 2:4].max(axis=1) * place.a / 2)
    yield "`potato` at 2.75 mm, its own weeds", read_survey(folder / "potato"), truth


def weeds_at(longitude: np.ndarray, latitude: np.ndarray, radius_m: np.ndarray) -> Plants:
    weeds = Plants.of([WEED] * len(radius_m), longitude=longitude, latitude=latitude)
    return weeds.with_columns(radius_m=radius_m)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.saving", description=__doc__)
    parser.add_argument("-m", "--model")
    parser.add_argument("--steer", action="store_true", help="use the halves that are not reported")
    parser.add_argument("-o", "--output", type=Path, help="keep the mosaics and detections here")
    arguments = parser.parse_args()
    model = load_model(arguments.model)
    heads = ["Found", "Other weeds a m²"]
    for options in SETTINGS:
        heads += [f"Margin {options.margin:g} m: weeds sprayed", "clean ground sprayed"]
    print(f"| Field | {' | '.join(heads)} |\n|---|{'--:|' * len(heads)}")
    with tempfile.TemporaryDirectory() as scratch:
        for field in (pasted, potato):
            for name, survey, truth in field(
                model, arguments.steer, arguments.output or Path(scratch)
            ):
                print(f"| {name} | {' | '.join(scores(survey, truth))} |")


if __name__ == "__main__":
    main()
