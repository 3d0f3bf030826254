"""The work on one photo, from its file to the encoded outputs. It runs on any worker."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from weedscout.aerial.viewpoint import Viewpoint
from weedscout.batch.jobs import Job
from weedscout.cache import Arrays, arrays_of, file_stamp, fingerprint, nest, unnest
from weedscout.errors import PhotoError
from weedscout.images.bands import BandNames
from weedscout.images.masks import encode_mask
from weedscout.images.overlay import encode_overlay
from weedscout.images.read import read_photo
from weedscout.models import Model
from weedscout.plants import Plants
from weedscout.scene import Scene
from weedscout.stand.crop import Crop, Sowing
from weedscout.stand.rows import Rows

if TYPE_CHECKING:
    from weedscout.geo.surveyed_image import SurveyedImage


@dataclass(frozen=True)
class PhotoResult:
    """What was found in a photo. `files` holds the contents of its mask, overlay and raster."""

    size: tuple[int, int]
    ground_px: float
    unjudged: str | None
    plants: Plants
    rows: Rows
    crop_note: str | None
    placed: "SurveyedImage | None"
    files: dict[str, bytes]

    @classmethod
    def from_arrays(cls, label: str, arrays: Arrays) -> "PhotoResult":
        """Unpack the result of a `photo_job`."""
        plants, placed = Plants(**unnest("plants", arrays)), None
        if placed_arrays := unnest("placed", arrays):
            from weedscout.geo.surveyed_image import SurveyedImage

            placed = SurveyedImage.from_arrays(label, plants, placed_arrays)
        return cls(
            size=tuple(arrays["size"].tolist()),
            ground_px=arrays["ground_px"].item(),
            unjudged=arrays["unjudged"].item() or None,
            plants=plants,
            rows=Rows.from_arrays(unnest("stand", arrays)),
            crop_note=arrays["crop_note"].item() or None,
            placed=placed,
            files={kind: data.tobytes() for kind, data in unnest("files", arrays).items()},
        )


def photo_job(
    path: Path,
    label: str,
    view: Viewpoint,
    sensitivity: float,
    bands: BandNames | None,
    sowing: Sowing,
) -> Job:
    """The job for a photo that tables call `label`."""
    key = fingerprint("photo", file_stamp(path), view, sensitivity, bands, sowing)
    return Job(key, partial(_detect, path.absolute(), label, view, sensitivity, bands, sowing))


def observe_photo(
    path: Path, view: Viewpoint, model: Model, bands: BandNames | None = None, crop: Crop = "maize"
) -> Scene:
    """What a model sees in a photo, and its rows. One in which nothing can be judged is refused."""
    if view.at_least or bands:
        photo = read_photo(path, at_least=view.at_least or model.info.working_size, bands=bands)
    else:
        photo = model.read(path)
    seen = model.examine(photo, scale=view.scale)
    if not seen.photo.is_surveyed:
        raise PhotoError(f"{path}: {seen.photo.unjudged}")
    return seen.in_rows(crop, only_maize=model.only_maize)


def _stand(scene: Scene, view: Viewpoint, row_spacing: float | None) -> Rows:
    """A photo with a place has its scale from the camera."""
    if (camera := view.camera) is None:
        return scene.stand(row_spacing)
    return scene.stand(to_metres=lambda places: np.column_stack(camera.to_metres(*places.T)))


def _detect(
    path: Path,
    label: str,
    view: Viewpoint,
    sensitivity: float,
    bands: BandNames | None,
    sowing: Sowing,
    model: Model,
) -> Arrays:
    scene = observe_photo(path, view, model, bands, sowing.crop).classed(sensitivity)
    rows = _stand(scene, view, sowing.row_spacing)
    files = {
        "mask": encode_mask(scene.mask),
        "overlay": encode_overlay(scene.overlay()),
        "raster": view.class_raster(scene),
    }
    placed = view.place(label, scene)
    return {
        "size": np.array(scene.size),
        "ground_px": np.array(scene.photo.ground_px),
        "unjudged": np.array(str(scene.photo.unjudged or "")),
        **nest("plants", arrays_of(scene.plants)),
        **nest("stand", rows.arrays()),
        "crop_note": np.array(scene.note or ""),
        **nest("placed", placed.arrays() if placed is not None else {}),
        **nest(
            "files", {kind: np.frombuffer(data, np.uint8) for kind, data in files.items() if data}
        ),
    }
