"""Live sources, read in the background so that a slow consumer gets the newest frame."""

import threading
import time
from collections.abc import Generator, Iterable, Iterator

import cv2
import numpy as np

from weedscout.classes import Rgb
from weedscout.errors import PhotoError
from weedscout.images.video import Frame


def camera(number: int = 0, size: tuple[int, int] = (1280, 960)) -> Generator[Frame, None, None]:
    """The newest frames of a camera, in its mode nearest to `size`."""
    return newest(_camera_pictures(number, size))


def newest(pictures: Iterable[Rgb]) -> Generator[Frame, None, None]:
    """Frames from a live source of RGB arrays, dropping those that a newer one has overtaken."""
    slot = _Slot()
    reader = threading.Thread(target=slot.fill, args=(pictures,), daemon=True)
    reader.start()
    try:
        while (frame := slot.take()) is not None:
            yield frame
    finally:
        slot.abandoned = True
        # Long enough for the source to be released after its next frame, but never a hang.
        reader.join(timeout=2)


class _Slot:
    """Holds one frame between the thread that reads a source and the one that uses it."""

    def __init__(self) -> None:
        self.abandoned = False
        self._changed = threading.Condition()
        self._frame: Frame | None = None
        self._ended = False
        self._error: Exception | None = None

    def fill(self, pictures: Iterable[Rgb]) -> None:
        start = 0.0
        try:
            for index, picture in enumerate(pictures):
                if self.abandoned:
                    break
                now = time.monotonic()
                start = start if index else now
                # A copy, because camera drivers write the next picture into the same buffer.
                frame = Frame(np.array(picture), index, now - start, arrived=now)
                with self._changed:
                    self._frame = frame
                    self._changed.notify()
        except Exception as error:  # raised again by take(), in the consumer's thread
            self._error = error
        finally:
            with self._changed:
                self._ended = True
                self._changed.notify()

    def take(self) -> Frame | None:
        with self._changed:
            self._changed.wait_for(lambda: self._frame is not None or self._ended)
            frame, self._frame = self._frame, None
        if frame is None and self._error is not None:
            raise self._error
        return frame


def _camera_pictures(number: int, size: tuple[int, int]) -> Iterator[Rgb]:
    capture = cv2.VideoCapture(number)
    try:
        if not capture.isOpened():
            raise PhotoError(f"camera:{number}: no such camera, or it is in use or not permitted")
        # USB 2 carries only a few uncompressed frames a second at this size.
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])
        while True:
            got, bgr = capture.read()
            if not got:
                raise PhotoError(f"camera:{number}: the camera stopped giving frames")
            yield np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB))
    finally:
        capture.release()
