"""The day on which an orthomosaic was flown."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date

FLOWN_TAGS = ("ACQUISITIONDATETIME", "ACQUISITION_DATE", "EXIF_DateTimeOriginal")
WRITTEN_TAG = "TIFFTAG_DATETIME"
"""The time of the flight to some stitching programs, and that of the stitching to others."""

_DAY = re.compile(r"(?<!\d)(20\d\d)([-_.:]?)(\d\d)\2(\d\d)(?!\d)")


def flight_date(name: str, tags: Mapping[str, str]) -> str | None:
    """From a tag for the flight, else from the file's name or folder, else from the TIFF's date."""
    texts = [*map(tags.get, FLOWN_TAGS), *reversed(name.split("/")), tags.get(WRITTEN_TAG)]
    return next(filter(None, map(date_in, filter(None, texts))), None)


def date_in(text: str) -> str | None:
    """The first day in a text that is written with the year first, as 2026-05-20."""
    for year, _, month, day in _DAY.findall(text):
        with suppress(ValueError):
            return date(int(year), int(month), int(day)).isoformat()
    return None
