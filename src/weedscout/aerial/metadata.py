"""What a photo records about its place and its camera, in EXIF and in drone makers' XMP.

The tags follow Parrot's "Embedded Photo Metadata", Skydio's and Pix4D's lists, and the readers of
OpenDroneMap and OpenAthena. Only DJI's have been tried on real photos.
"""

import math
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from weedscout.aerial.dates import photo_date
from weedscout.aerial.lens import Lens, positive
from weedscout.aerial.xmp import number_in, read_xmp
from weedscout.errors import PhotoError
from weedscout.images.read import open_photo

MAKERS = ("drone-dji", "drone", "drone-autel", "drone-parrot", "drone-skydio")
"""Their XMP prefixes. Autel writes DJI's names under `drone`, or Pix4D's under `Camera`."""
NAMES = {
    "longitude": ("GpsLongitude", "GpsLongtitude", "Longitude"),
    "latitude": ("GpsLatitude", "Latitude"),
    "height": ("RelativeAltitude", "AboveGroundAltitude", "CameraPositionFLU.Z"),
    "depth": ("CameraPositionNED.Z",),
    "yaw": ("GimbalYawDegree", "CameraYawDegree", "CameraOrientationNED.Yaw"),
    "pitch": ("GimbalPitchDegree", "CameraPitchDegree", "CameraOrientationNED.Pitch"),
    "roll": ("GimbalRollDegree", "CameraRollDegree", "CameraOrientationNED.Roll"),
    "flight_yaw": ("FlightYawDegree", "DroneYawDegree", "VehicleOrientationNED.Yaw"),
    "focal_px": ("CalibratedFocalLength", "CalibratedFocalLength.X"),
}
"""What DJI, Parrot and Skydio call each value. All three use the angles of `Camera`."""


@dataclass(frozen=True)
class Geotag:
    """Whatever a photo records of its place. Missing values are None."""

    has_place: bool
    """Whether there is any sign of a place, however damaged."""
    position: tuple[float, float] | None
    """The (longitude, latitude)."""
    void_fix: bool
    orientation: int
    height: float | None
    gimbal_yaw: float | None
    flight_yaw: float | None
    compass: float | None
    pitch: float | None
    roll: float
    lens: Lens
    date: str | None
    """The day on which it was taken, as 2026-05-20."""


def read_geotag(path: Path) -> Geotag:
    """What a photo's metadata says of its place, its camera and its date."""
    xmp: dict[str, str] = {}
    gps: dict[int, Any] = {}
    settings: dict[int, Any] = {}
    size, orientation = (1, 1), 1
    # What was read before any damage still counts; reading the pixels reports a damaged file.
    with suppress(PhotoError), open_photo(path) as image:
        xmp, size = read_xmp(bytes(image.info.get("xmp") or b"")), image.size
        # The base class reads the header alone, where PNG's own method decodes every pixel.
        exif = Image.Image.getexif(image)
        orientation, gps = exif.get(Base.Orientation) or 1, exif.get_ifd(IFD.GPSInfo)
        settings = exif.get_ifd(IFD.Exif)
        settings = dict(exif) | settings
    make = str(settings.get(Base.Make) or xmp.get("tiff:make", "")).strip("\0 ").lower()
    drone = _drone_values(xmp, make)
    has_gps = {GPS.GPSLatitude, GPS.GPSLongitude} & set(gps) or "exif:gpslatitude" in xmp
    positions = (
        (_exif_degrees(gps, GPS.GPSLongitude, "EW"), _exif_degrees(gps, GPS.GPSLatitude, "NS")),
        (drone.get("longitude"), drone.get("latitude")),
        (_xmp_degrees(xmp, "exif:gpslongitude", "EW"), _xmp_degrees(xmp, "exif:gpslatitude", "NS")),
    )
    position = next(filter(None, (_position(*each) for each in positions)), None)
    true_north = gps.get(GPS.GPSImgDirectionRef) == "T"
    return Geotag(
        has_place=bool(drone or has_gps),
        position=position,
        void_fix=gps.get(GPS.GPSStatus) == "V",
        orientation=orientation,
        height=drone.get("height"),
        gimbal_yaw=drone.get("yaw"),
        flight_yaw=drone.get("flight_yaw"),
        compass=number_in(gps.get(GPS.GPSImgDirection)) if true_north else None,
        pitch=drone.get("pitch"),
        roll=drone.get("roll", 0.0),
        lens=Lens.of(settings, size, bool(drone), positive(drone.get("focal_px")), xmp, make),
        date=photo_date(settings, gps, xmp, position[0] if position else 0, is_drone=bool(drone)),
    )


def _drone_values(xmp: dict[str, str], make: str) -> dict[str, float]:
    """The values of NAMES that are recorded."""
    values = {}
    for value, names in NAMES.items():
        keys = (f"{prefix}:{name.lower()}" for prefix in (*MAKERS, "camera") for name in names)
        numbers = [number for key in keys if (number := number_in(xmp.get(key))) is not None]
        if numbers:
            values[value] = numbers[0]
    if "depth" in values:
        values.setdefault("height", -values["depth"])
    yaw, pitch, roll = (number_in(xmp.get(f"camera:{name}")) for name in ("yaw", "pitch", "roll"))
    if "pitch" not in values and pitch is not None:
        # senseFly's cameras count their roll the other way, as OpenDroneMap found.
        roll = (roll or 0) * (-1 if make.startswith("sensefly") else 1)
        turn, values["pitch"], values["roll"] = _from_pix4d(pitch, roll)
        if yaw is not None:
            values["yaw"] = yaw + turn
    return values


def _from_pix4d(pitch: float, roll: float) -> tuple[float, float, float]:
    """The change of yaw, the pitch and the roll, from angles that are 0 for straight down."""
    pitch, roll = math.radians(pitch), math.radians(roll)
    turn = math.atan2(-math.sin(roll), math.sin(pitch) * math.cos(roll))
    below = math.asin(math.cos(pitch) * math.cos(roll))
    about_axis = math.atan2(math.cos(pitch) * math.sin(roll), math.sin(pitch))
    return math.degrees(turn), -math.degrees(below), math.degrees(about_axis)


def _position(longitude: float | None, latitude: float | None) -> tuple[float, float] | None:
    if longitude is None or latitude is None or longitude == latitude == 0:
        return None
    return (longitude, latitude) if abs(longitude) <= 180 and abs(latitude) < 90 else None


def _exif_degrees(gps: dict[int, Any], tag: int, sides: str) -> float | None:
    parts, side = gps.get(tag), str(gps.get(tag - 1)).strip("\0 ")
    return _degrees(parts if isinstance(parts, tuple) else (parts,), side, sides)


def _xmp_degrees(xmp: dict[str, str], key: str, sides: str) -> float | None:
    """From text such as 48,21.13N."""
    text = xmp.get(key, "")
    return _degrees(tuple(text[:-1].split(",")), text[-1:], sides)


def _degrees(parts: tuple[Any, ...], side: str, sides: str) -> float | None:
    numbers = [number for part in parts if (number := number_in(part)) is not None]
    if len(numbers) < len(parts) or side.upper() not in tuple(sides):
        return None
    degrees = sum(abs(number) / 60**place for place, number in enumerate(numbers[:3]))
    return degrees if side.upper() == sides[0] else -degrees
