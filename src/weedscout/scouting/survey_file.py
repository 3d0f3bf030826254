"""The placed images of a run, from its survey.gpkg. Needs the `geo` extra."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio.raw
import shapely
from numpy.typing import NDArray

from weedscout.geo.geopackage import read_survey
from weedscout.geo.plain_paths import copy_of
from weedscout.geo.surveyed_image import Footprint
from weedscout.scouting.findings import Lines, Sample, Seen

Layer = dict[str, NDArray[Any]]

OLD_SURVEY = (
    "it holds the placed images of release 0.1.0, without their dates, rows or close-ups; "
    "run detect again for those"
)


def with_survey(path: Path, samples: Mapping[str, Sample], placed: set[str]) -> dict[str, Sample]:
    """The samples, of which those that are `placed` now have their ground, plants and rows."""
    survey, samples = read_survey(path), dict(samples)
    with copy_of(path) as copy:
        names = ("plants", "repeats", "patches", "rows", "gaps")
        layers = {name: _layer(copy, name) for name in names}
    footprints = [each for each in survey.footprints if each.name.strip() in samples]
    if not survey.footprints:
        # Release 0.1.0 recorded only the ground of all its images together.
        placed = placed.union(layers["plants"]["image"])
        samples = {name: each for name, each in samples.items() if name not in placed}
        centre = survey.ground.centroid
        footprints = [Footprint(path.name, survey.ground, (centre.x, centre.y), "", np.nan)]
        samples[path.name] = Sample(path.name, note=OLD_SURVEY, size=(1, 1))
        layers["repeats"] = _rows(layers["repeats"], np.zeros(0, int))
    parts = {name: _by_image(layer, footprints) for name, layer in layers.items()}
    for index, footprint in enumerate(footprints):
        own, sample = {name: parts[name][index] for name in names}, samples[footprint.name.strip()]
        shared = own["plants"].keys() & own["repeats"].keys()
        plants = {key: np.concatenate([own["plants"][key], own["repeats"][key]]) for key in shared}
        radius = plants["radius_m"].astype(float)
        plants.setdefault("length_cm", 100 * np.sqrt(2) * radius)
        samples[sample.name] = replace(
            sample,
            plants=Seen.of(plants, sample.size, sample.area_m2).spread(radius, own["patches"]),
            rows=Lines.of(own["rows"], own["rows"]["shape"]),
            gaps=Lines.of(own["gaps"], own["gaps"]["shape"]),
            footprint=footprint,
        )
    return samples


def _layer(path: Path, name: str) -> Layer:
    """A layer's columns, with its `shape`s and their middles. One that is absent is empty."""
    layer: Layer = {"image": np.zeros(0, object), "shape": np.zeros(0, object)}
    if name in pyogrio.list_layers(path)[:, 0]:
        meta, _, shapes, values = pyogrio.raw.read(path, name)
        layer = dict(zip(meta["fields"], values, strict=True)) | {"shape": shapely.from_wkb(shapes)}
    if "class" in layer:
        layer["class"] = np.strings.lower(np.strings.strip(layer["class"].astype(str)))
    layer = _rows(layer, np.flatnonzero(shapely.get_num_coordinates(layer["shape"])))
    middles = shapely.centroid(layer["shape"])
    return layer | {"longitude": shapely.get_x(middles), "latitude": shapely.get_y(middles)}


def _by_image(layer: Layer, footprints: list[Footprint]) -> list[Layer]:
    """Each image's part of a layer. What a user added belongs to every image that shows it."""
    numbers = {each.name: index for index, each in enumerate(footprints)}
    owner = np.array([numbers.get(name, -1) for name in layer["image"]], int)
    order = np.argsort(owner, kind="stable")
    added, *own = np.split(order, np.searchsorted(owner[order], np.arange(len(footprints))))
    return [
        _rows(layer, np.append(rows, added[shapely.intersects(each.ground, layer["shape"][added])]))
        for each, rows in zip(footprints, own, strict=True)
    ]


def _rows(layer: Layer, which: NDArray[np.integer]) -> Layer:
    return {name: column[which] for name, column in layer.items()}
