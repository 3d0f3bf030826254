"""A survey with just the plants of a user's data frame."""

from dataclasses import replace
from typing import Any

import numpy as np
import shapely

from weedscout.classes import SOIL, WEED
from weedscout.core.plants import Plants, codes_of
from weedscout.errors import wrong_type
from weedscout.geo.survey import MapError, Survey, keys_of
from weedscout.geo.survey_writer import storable
from weedscout.geo.tangent_plane import Floats
from weedscout.notices import Notice
from weedscout.storage.csv_files import plain_text

NEEDED = ("image", "plant", "class")


def only_plants(survey: Survey, frame: Any) -> Survey:
    """Rows are matched by `image` and `plant`. One that a user added needs a place instead."""
    chosen = _plants_of(frame, survey)
    known = Plants.concatenate([survey.weeds, survey.crop])
    keys, known_keys = keys_of(chosen), keys_of(known)
    is_matched = (chosen.id > 0) & np.isin(keys, known_keys)
    is_added = ((chosen.id == 0) | (chosen.image < 0)) & np.isfinite(chosen.longitude)
    if len(chosen) and not (is_matched | is_added).any():
        text = "none of the rows of {option.plants} is a placed plant of these results"
        raise MapError(Notice("plants_unknown", text))

    keys, first = np.unique(keys[is_matched], return_index=True)
    rows = Plants.concatenate([chosen[is_matched][first], Plants.of([SOIL])])
    rows = rows[np.where(np.isin(known_keys, keys), np.searchsorted(keys, known_keys), -1)]
    # What the user calls a weed is one, whatever the model's confidence that it was crop.
    chances = np.where(known.is_weed[:, None], known.probabilities, np.nan)
    edited = known.with_columns(code=rows.code, probabilities=chances)
    if "species" in frame.columns:
        # A species that the user left as it was must still fit the class.
        its = np.where(rows.likely_species == known.likely_species, known.species_code, rows.code)
        edited = edited.with_columns(likely_species=rows.likely_species, species_code=its)
    weeds = Plants.concatenate([edited, _unlinked_patches(known, edited), chosen[is_added]])
    return replace(survey, weeds=weeds[weeds.is_weed], crop=Plants.of())


def _unlinked_patches(known: Plants, edited: Plants) -> Plants:
    """Earlier releases did not say whose a patch is. It stays while its image has a large weed."""
    large = edited.has_patches
    patches = known[known.patch & (known.id == 0) & np.isin(known.image, edited.image[large])]
    retyped = np.isin(patches.image, edited.image[large & (edited.code != known.code)])
    return patches.with_columns(code=np.where(retyped, WEED, patches.code))


def _plants_of(frame: Any, survey: Survey) -> Plants:
    if not (hasattr(frame, "columns") and hasattr(frame, "iloc")):
        raise wrong_type("plants", "a DataFrame or a GeoDataFrame with rows of plants.csv", frame)
    if missing := [name for name in NEEDED if name not in frame.columns]:
        text = "{option.plants} lacks these columns of plants.csv: {columns:, }"
        raise MapError(Notice("plants_columns", text, columns=missing))
    if not survey.footprints:
        text = "this survey does not record its images, so {option.plants} cannot pick from it"
        raise MapError(Notice("no_images", text, "run detect again"))

    longitude, latitude = _places(frame)
    numbers = {storable(each.name): index for index, each in enumerate(survey.footprints)}
    which, names = frame["image"].factorize()
    names = [storable(str(name)) for name in names]
    image = np.array(
        [*(numbers.get(name, numbers.get(plain_text(name), -1)) for name in names), -1]
    )
    if (strange := (image[which] < 0) & (which >= 0) & np.isfinite(longitude)).any():
        text = "{option.plants} has plants of '{image}', which is not among these results"
        raise MapError(Notice("plants_unknown", text, image=names[which[strange.argmax()]]))
    codes = codes_of(frame["class"].astype(str).to_numpy())
    species = frame["species"].tolist() if "species" in frame.columns else [""]
    species = [plain_text(each).strip() if isinstance(each, str) else "" for each in species]
    return Plants.of(
        codes,
        likely_species=species if any(species) else "",
        species_code=codes,
        id=np.nan_to_num(_numbers(frame, "plant")),
        image=image[which],
        longitude=longitude,
        latitude=latitude,
        area_cm2=_numbers(frame, "area_cm2"),
        radius_m=np.nan_to_num(_numbers(frame, "length_cm")) / 100 / np.sqrt(2),
    )


def _places(frame: Any) -> tuple[Floats, Floats]:
    """From the columns or else, for the rows that lack them, from the geometry."""
    longitude, latitude = _numbers(frame, "longitude"), _numbers(frame, "latitude")
    lacking = np.isnan(longitude)
    if lacking.any() and getattr(frame, "crs", None):
        shapes = frame.geometry[lacking].to_crs(4326).to_numpy()
        places, row = shapely.get_coordinates(shapely.centroid(shapes), return_index=True)
        filled = np.flatnonzero(lacking)[row]
        longitude[filled], latitude[filled] = places.T
    return longitude, latitude


def _numbers(frame: Any, column: str) -> Floats:
    if column not in frame.columns:
        return np.full(len(frame), np.nan)
    try:
        return np.array(frame[column].replace("", None).astype(float), float)
    except (TypeError, ValueError) as error:
        text = "the column {column} of {option.plants} must hold numbers"
        raise MapError(Notice("plants_columns", text, column=column)) from error
