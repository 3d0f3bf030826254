"""Reading a video as upright RGB frames."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av
import cv2
import numpy as np
from av.sidedata.sidedata import Type as SideData
from av.video.reformatter import ColorPrimaries, ColorTrc, Interpolation, VideoReformatter

from weedscout.classes import Rgb
from weedscout.errors import PhotoError
from weedscout.images.video import Frame

MAX_FRAME_PIXELS = 8192 * 8192

# FFmpeg goes by content, not by name, and a playlist would make it open other files.
CONTAINERS = "mov,avi,matroska,asf,mpeg,mpegts,mpegvideo,h264,hevc,mjpeg,jpeg_pipe"
_HDR = (ColorTrc.ARIB_STD_B67, ColorTrc.SMPTE2084)
# The quick conversion repeats colour samples in blocks, and rounds green down.
_EXACT_COLOUR = Interpolation.BILINEAR | Interpolation.FULL_CHR_H_INT | Interpolation.ACCURATE_RND
_USUAL_RATE = 30
_COLOUR_BLUR, _COLOUR_GAIN = 1.5, 0.8
"""They give back the seedlings that H.264 loses, in pans over the training photos."""


class Video:
    """The frames of a video, to iterate over once.

    Damaged stretches are skipped. After the last good frame, a `PhotoError` tells of them.
    """

    def __init__(self, container: av.container.InputContainer, name: str) -> None:
        self.name, self._container = name, container
        try:
            self._stream = self._video_stream()
        except PhotoError:
            self._container.close()
            raise
        self.rate = float(self._stream.guessed_rate or _USUAL_RATE)
        self._duration_s = (self._container.duration or 0) / av.time_base
        self.length = self._stream.frames or round(self._duration_s * self.rate)
        """About how many frames there are; 0 when the file does not say."""
        self._damage: str | None = None

    def __iter__(self) -> Iterator[Frame]:
        reformatter = VideoReformatter()
        index, time_s, start_s = -1, 0.0, None
        matrix = None
        with self._container:
            for picture in self._decode():
                if matrix is None:
                    matrix = _display_matrix(picture)
                    start_s = picture.time
                last_s = time_s
                if picture.time is not None and start_s is not None:
                    time_s = picture.time - start_s
                if index >= 0 and time_s <= last_s:
                    time_s = last_s + 1 / self.rate
                # Once pictures are lost, only the time tells which frame this is.
                index = max(index + 1, round(time_s * self.rate) if self._damage else 0)
                rgb = _upright(self._rgb(picture, reformatter), matrix)
                yield Frame(rgb, index, time_s, is_recorded=True)
        if self._damage or index < 0:
            raise PhotoError(f"{self.name}: {self._damage or 'the video has no frames'}")

    def close(self) -> None:
        """Release the file without reading the rest."""
        self._container.close()

    def _video_stream(self) -> av.VideoStream:
        stream = self._container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            raise PhotoError(f"{self.name}: the file has no pictures that can be decoded")
        if stream.width * stream.height > MAX_FRAME_PIXELS:
            raise PhotoError(
                f"{self.name}: frames of {stream.width}×{stream.height} are past the limit of "
                f"{MAX_FRAME_PIXELS // 10**6} megapixels"
            )
        # By default the decoder paints over damage, which would invent and hide plants.
        stream.codec_context.options = {
            "err_detect": "explode",
            "max_pixels": f"{MAX_FRAME_PIXELS}",
        }
        # With a thread per slice it would not notice that part of a picture is missing.
        stream.codec_context.thread_type = "NONE"
        return stream

    def _decode(self) -> Iterator[av.VideoFrame]:
        """The pictures that are free of damage."""
        skipping = False
        start_s = (self._container.start_time or 0) / av.time_base
        read_s = 0.0
        try:
            for packet in self._container.demux():
                if packet.pts is not None and packet.time_base is not None:
                    end_s = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                    read_s = max(read_s, end_s - start_s)
                if packet.stream is not self._stream:
                    continue
                pictures = self._pictures(packet)
                if not self._damage and not all(pictures):
                    self._damage = f"the video is damaged near {read_s:.1f} s"
                for picture in pictures:
                    if picture is None:
                        skipping = True
                    # Pictures build on earlier ones, so damage lasts until the next key frame.
                    elif picture.key_frame or not skipping:
                        yield picture
                        skipping = False
        except av.FFmpegError:
            self._damage = f"the video cannot be read past {read_s:.1f} s"
        if read_s and start_s + read_s < self._duration_s - 3 / self.rate:
            self._damage = f"the video is cut off at {read_s:.1f} s of {self._duration_s:.1f} s"

    def _pictures(self, packet: av.Packet) -> list[av.VideoFrame | None]:
        """The pictures that a packet completes, with None in place of a damaged one."""
        if not packet.is_corrupt:
            with suppress(av.FFmpegError):
                return [None if each.is_corrupt else each for each in self._stream.decode(packet)]
        # The decoder holds a few pictures back to reorder them, and those came before the damage.
        held: list[av.VideoFrame] = []
        with suppress(av.FFmpegError):
            held = self._stream.decode(None)
        self._stream.codec_context.flush_buffers()
        return [*(each for each in held if not each.is_corrupt), None]

    def _rgb(self, picture: av.VideoFrame, reformatter: VideoReformatter) -> Rgb:
        """A picture with square pixels, in the colours of an ordinary photo."""
        width = round(picture.width * (self._stream.sample_aspect_ratio or 1))
        # A JPEG is what the model learnt from.
        if self._stream.codec_context.name != "mjpeg":
            _restore_colour(picture)
        hdr = picture.color_trc in _HDR
        converted = reformatter.reformat(
            picture,
            width=width,
            format="rgb24",
            # FFmpeg's tone mapping gives wrong colours with the exact flags.
            interpolation=None if hdr else _EXACT_COLOUR,
            dst_color_trc=ColorTrc.BT709 if hdr else None,
            dst_color_primaries=ColorPrimaries.BT709 if hdr else None,
        )
        return np.asarray(converted.to_ndarray(), np.uint8)


class VideoFile(Video):
    """A video on a disk."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        super().__init__(_open(self.path), str(self.path))
        logs = (self.path.with_suffix(suffix) for suffix in (".srt", ".SRT"))
        located = any("location" in key.lower() for key in self._container.metadata)
        self.has_place = located or any(log.is_file() for log in logs)
        """Whether it records where it was taken, as phones do in it and DJI's drones beside it."""


def _open(path: Path) -> av.container.InputContainer:
    try:
        if path.stat().st_size == 0:
            raise PhotoError(f"{path}: the file is empty")
        # The prefix keeps a colon in the name from being read as a protocol.
        return av.open(
            f"file:{path}",
            container_options={"format_whitelist": CONTAINERS},
            metadata_errors="ignore",
        )
    except OSError as error:
        raise PhotoError(f"{path}: {error.strerror}") from error
    except av.FFmpegError as error:
        raise PhotoError(
            f"{path}: not a video, or one that was cut off before its index was written"
        ) from error


def _restore_colour(picture: av.VideoFrame) -> None:
    """Sharpen the colour planes, in which a video's compression blurs seedlings into the soil."""
    form = picture.format
    if not form.is_planar or len(picture.planes) != 3 or picture.planes[1].width == picture.width:
        return
    picture.make_writable()  # the decoder builds the next pictures on this one
    bits = form.components[1].bits
    for plane in picture.planes[1:]:
        stored = np.frombuffer(memoryview(plane), "u1" if bits == 8 else "u2")
        samples = stored.reshape(plane.height, -1)[:, : plane.width]
        blurred = cv2.GaussianBlur(samples, (0, 0), _COLOUR_BLUR)
        sharp = cv2.addWeighted(samples, 1 + _COLOUR_GAIN, blurred, -_COLOUR_GAIN, 0)
        samples[:] = np.minimum(sharp, 2**bits - 1)


def _display_matrix(picture: av.VideoFrame) -> list[int]:
    """How a player turns and mirrors the picture: (x, y) goes to (ax + cy, bx + dy)."""
    stored = picture.side_data.get(SideData.DISPLAYMATRIX)
    if stored is None:
        return [1, 0, 0, 1]
    return list(np.frombuffer(bytes(stored), np.int32)[[0, 1, 3, 4]].tolist())


def _upright(rgb: Rgb, matrix: list[int]) -> Rgb:
    a, b, c, d = matrix
    if abs(b) > abs(a):
        rgb, a, d = np.asarray(cv2.transpose(rgb)), c, b
    if a < 0 or d < 0:
        rgb = np.asarray(cv2.flip(rgb, -1 if a < 0 and d < 0 else int(a < 0)))
    return np.ascontiguousarray(rgb)
