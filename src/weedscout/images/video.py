"""Frames, and the names that mean a video or a camera. Nothing here needs PyAV."""

import re
from dataclasses import dataclass

from weedscout.classes import Rgb

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".3gp", ".avi", ".mkv", ".webm", ".wmv"}
    | {".mts", ".m2ts", ".mpg", ".mpeg", ".h264", ".h265", ".mjpeg"}
)


@dataclass(frozen=True, eq=False)
class Frame:
    """One upright picture of a video or a camera."""

    rgb: Rgb
    index: int
    """Counted from 0. Frames that were dropped leave gaps."""
    time_s: float
    """Seconds since the first frame."""
    arrived: float | None = None
    """For a live source, `time.monotonic()` when the frame came in."""


def camera_number(text: str) -> int | None:
    """The number in an input such as `camera:0`, or None for any other input."""
    match = re.fullmatch(r"camera:([0-9]{1,3})", text, re.IGNORECASE)
    return int(match[1]) if match else None
