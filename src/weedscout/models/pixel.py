"""Pixel models: a network that classes every pixel."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError

from weedscout.classes import Rgb
from weedscout.errors import ModelError
from weedscout.grid import resize_rgb, scaled_size
from weedscout.models.base import Model
from weedscout.models.file import ModelInfo
from weedscout.models.lesson import Lesson
from weedscout.models.maps import Maps, run_network
from weedscout.models.pieces import find_pieces, keep_pieces, measure_pieces
from weedscout.models.rows import row_support
from weedscout.models.runtime import Network
from weedscout.models.second_look import find_pieces_twice
from weedscout.models.traits import describe_pieces
from weedscout.photo import Photo
from weedscout.runs import Runs
from weedscout.scene import Observation

NOT_A_PLANT_LOGIT = -4.0
"""Until a lesson says otherwise, whatever the network outlines is a plant."""
_NO_DATA_COLOUR = (120, 105, 90)


class PixelSettings(BaseModel):
    """The `settings` of a pixel model's file."""

    second_look: bool = False
    """Whether photos are also read at half size: for a network trained on plants of any size."""
    crop_slope: float = 1.0
    crop_offset: float = 0.0
    """They calibrate the network's logit of crop against weed."""
    rows: bool = False
    """Whether rows, where a photo shows any, help to tell the crop."""
    lessons: list[Lesson] = []


@dataclass(frozen=True, eq=False)
class Reading:
    """A photo as the network read it, on the working grid."""

    rgb: Rgb
    maps: Maps
    pieces: Runs
    logits: NDArray[np.float64]
    """Per piece: crop against weed, grass against broadleaf, and not a plant against plant."""

    @cached_property
    def traits(self) -> NDArray[np.float64]:
        """The numbers by which pieces are compared."""
        return describe_pieces(self.rgb, self.maps, self.pieces)


class PixelModel(Model):
    """The default kind of model."""

    def __init__(self, network: Network, info: ModelInfo) -> None:
        super().__init__(network, info)
        try:
            self.settings = PixelSettings.model_validate(info.settings)
        except ValidationError as error:
            raise ModelError(f"{network.name}: the model's settings are damaged") from error

    def observe(self, photo: Photo, *, scale: float | None = None) -> Observation:
        reading = self.look(photo, scale=scale)
        is_plant = reading.logits[:, 2] < 0
        pieces = keep_pieces(reading.pieces, is_plant)
        labels = pieces.paint(pieces.label, reading.maps.plant.shape)
        return Observation(photo, labels, self._probabilities(reading.logits[is_plant]))

    def look(self, photo: Photo, *, scale: float | None = None) -> Reading:
        """Everything that `observe` works from."""
        if scale is None:
            scale = self.info.working_size / max(photo.size)
        elif not scale > 0:
            raise ModelError(f"the scale must be above 0, not {scale}")
        size = scaled_size(photo.size, min(1.0, scale))
        rgb = resize_rgb(photo.rgb, size)
        if photo.valid is None:
            maps = run_network(self.network, rgb)
        else:
            whole = cv2.resize(photo.valid * np.uint8(255), size, interpolation=cv2.INTER_AREA)
            # The colour of soil, since a black edge would distract the network.
            rgb = np.where((whole == 255)[..., None], rgb, np.array(_NO_DATA_COLOUR, np.uint8))
            maps = run_network(self.network, rgb)
            maps.plant[whole < 255] = 0

        if self.settings.second_look:
            pieces, kind = find_pieces_twice(self.network, rgb, maps)
        else:
            pieces, kind = find_pieces(maps)
        crop = self.settings.crop_slope * kind[:, 0] + self.settings.crop_offset
        if self.settings.rows:
            crop += row_support(*measure_pieces(pieces), sigmoid(crop), size)
        logits = np.column_stack([crop, kind[:, 1], np.full(len(kind), NOT_A_PLANT_LOGIT)])
        reading = Reading(rgb, maps, pieces, logits)
        if len(logits):
            for lesson in self.settings.lessons:
                logits += lesson.shift(reading.traits)
        return reading

    def _probabilities(self, logits: NDArray[np.float64]) -> NDArray[np.float32]:
        classes = self.info.classes
        crop, grass = sigmoid(logits[:, :2]).T
        crop = crop * ("crop" in classes)
        if "grass" in classes and "broadleaf" in classes:
            types = np.column_stack([grass, 1 - grass, 0 * grass])
        else:
            types = np.array([name in classes for name in ("grass", "broadleaf", "weed")])
        return np.column_stack([crop, (1 - crop)[:, None] * types]).astype(np.float32)


def sigmoid(logits: NDArray[np.float64]) -> NDArray[np.float64]:
    """Logits as probabilities."""
    return 0.5 + 0.5 * np.tanh(0.5 * logits)
