"""Decoding 16-bit colour. Pillow keeps the high byte alone: 16 levels of a 12-bit photo."""

import io
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile
from PIL import TiffImagePlugin as Tiff

from weedscout.images.colour import to_8_bits

_PLANE_TAGS = (
    *(Tiff.IMAGEWIDTH, Tiff.IMAGELENGTH, Tiff.COMPRESSION, Tiff.PREDICTOR),
    *(Tiff.ROWSPERSTRIP, Tiff.TILEWIDTH, Tiff.TILELENGTH, ExifTags.Base.Orientation),
)


def is_deep(stored: ImageFile.ImageFile) -> bool:
    """Whether a photo has 16-bit red, green and blue."""
    if stored.mode not in ("RGB", "RGBA"):
        return False
    if isinstance(stored, Tiff.TiffImageFile):
        return 16 in stored.tag_v2.get(Tiff.BITSPERSAMPLE, ())
    return stored.format == "PNG" and ";16" in str(stored.tile[0].args)


def decode_deep(stored: ImageFile.ImageFile, contents: bytes) -> Image.Image:
    """The pixels of such a photo, with 8 bits a band."""
    if isinstance(stored, Tiff.TiffImageFile) and stored.tag_v2.get(Tiff.PLANAR_CONFIGURATION) == 2:
        bands = [_plane(stored, contents, band) for band in range(len(stored.mode))]
        pixels = np.dstack(bands)
    else:
        # OpenCV prints what it dislikes: a damaged PNG, and every TIFF tag that it does not know.
        stored.verify()
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        decoded = cv2.imdecode(np.frombuffer(contents, np.uint8), cv2.IMREAD_UNCHANGED)
        if decoded is None:
            raise ValueError("OpenCV cannot decode it")
        pixels = decoded[..., [2, 1, 0, 3][: decoded.shape[2]]]
    if pixels.shape[2] == 3 or not stored.has_transparency_data:
        return Image.fromarray(to_8_bits(pixels[..., :3]))
    opaque = pixels[..., 3] > 0
    image = Image.fromarray(to_8_bits(pixels[..., :3] * opaque[..., None]))
    image.putalpha(Image.fromarray(opaque))
    return image


def _plane(stored: Tiff.TiffImageFile, contents: bytes, band: int) -> NDArray[Any]:
    """A band of a TIFF that stores its bands apart, which OpenCV would scramble.

    A new header in front of the file presents that band as a greyscale picture.
    """
    tags = stored.tag_v2
    header = Tiff.ImageFileDirectory_v2(prefix=tags.prefix)
    header.update({tag: tags[tag] for tag in _PLANE_TAGS if tag in tags})
    header.update({Tiff.BITSPERSAMPLE: 16, Tiff.PHOTOMETRIC_INTERPRETATION: 1})
    for tag in (Tiff.STRIPOFFSETS, Tiff.STRIPBYTECOUNTS, Tiff.TILEOFFSETS, Tiff.TILEBYTECOUNTS):
        if tag in tags:
            share = len(tags[tag]) // tags[Tiff.SAMPLESPERPIXEL]
            header[tag] = tags[tag][band * share : (band + 1) * share]
    if Tiff.TILEOFFSETS in tags:  # Pillow moves strips past the header by itself, but not tiles
        length = header.save(io.BytesIO())
        header[Tiff.TILEOFFSETS] = tuple(np.add(header[Tiff.TILEOFFSETS], length).tolist())
    file = io.BytesIO()
    header.save(file)
    file.write(contents)
    file.seek(0)
    return np.asarray(Tiff.TiffImageFile(file))
