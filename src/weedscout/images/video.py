"""Frames, and the names that mean a video, a camera or a stream. Nothing here needs PyAV."""

import os
import re
from dataclasses import dataclass
from urllib.parse import SplitResult, urlsplit

from weedscout.classes import Rgb
from weedscout.errors import PhotoError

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
    """For a live source, when the frame came in, on the clock of `time.monotonic()`."""
    is_recorded: bool = False
    """Whether it comes from a file, so that the next frames can be taken without waiting."""


@dataclass(frozen=True, repr=False)
class Stream:
    """The address of a network camera. As text it lacks the login and the query, being secrets."""

    url: str

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.url)
            is_sound = parts.hostname and parts.port != 0 and not _splits_login(parts)
        except ValueError:
            is_sound = False
        if not is_sound or parts.scheme not in ("rtsp", "http"):
            raise PhotoError(
                "a stream's address is rtsp:// or http://, then [USER:PASSWORD@]HOST"
                "[:PORT]/PATH; in a password, write / ? # [ ] as %2F %3F %23 %5B %5D"
            )
        # FFmpeg knows its protocols in lower case only.
        object.__setattr__(self, "url", parts.scheme + self.url[self.url.index(":") :])

    def __repr__(self) -> str:
        parts = urlsplit(self.url)
        if "@" in parts.query:
            # All that comes before that sign could be a login.
            return f"{parts.scheme}://stream"
        # Some cameras take their login as settings within the path.
        path = re.sub(r"[^/]*[=&;].*", "", parts.path)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"


def _splits_login(parts: SplitResult) -> bool:
    """Whether an @ comes after what was taken for the host, other than in a query's value."""
    setting, at, _ = parts.query.partition("@")
    return "@" in parts.path + parts.fragment or bool(at and not (parts.path and "=" in setting))


def live_source(text: str) -> int | Stream | None:
    """The number in an input such as `camera:0`, or a stream; None for any other input."""
    if match := re.fullmatch(r"camera:([0-9]{1,3})", text, re.IGNORECASE):
        return int(match[1])
    # As a file that is missing, a mistyped address would be quoted with its password.
    is_mistyped = re.match(r"[^/\\:]{2,}:([/\\]|.*@)", text) and not os.path.lexists(text)
    return Stream(text) if is_mistyped or re.match(r"[a-zA-Z]{2,}://", text) else None


def label_of(source: int | Stream) -> str:
    """How results and messages name a live source."""
    return f"camera:{source}" if isinstance(source, int) else str(source)
