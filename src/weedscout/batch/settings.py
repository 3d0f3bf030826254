"""The options that a run's plants were classed with, as its results state them."""

from collections.abc import Iterable, Mapping

from weedscout.classify.notices import OTHER_CROP
from weedscout.core.crops import Sowing
from weedscout.models import Model
from weedscout.notices import Notice

Settings = Mapping[str, str | float]


def settings_of(model: Model, sowing: Sowing, sensitivity: float) -> Settings:
    """The default crop is whichever the model knows."""
    crop = model.info.crop if sowing.crop == "maize" else sowing.crop
    return {"crop": crop or "", "sensitivity": sensitivity}


def crop_name(settings: Settings, notices: Iterable[Notice]) -> str | None:
    """The crop's usual name, unless that is not known or the rows turned out to hold another."""
    if any(each.kind == OTHER_CROP.kind for each in notices):
        return None
    return None if settings.get("crop", "") in ("", "rows", "none") else str(settings["crop"])
