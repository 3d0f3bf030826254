"""A photo's camera, from what it records and what the user adds."""

from weedscout.aerial.camera import Camera
from weedscout.aerial.lens import UNCALIBRATED
from weedscout.aerial.metadata import Geotag
from weedscout.aerial.placing import Placing
from weedscout.notices import Notice

LEAST_HEIGHT_M = 1.0
"""A drone measures its height from the take-off point, to about half a metre."""
FLATTEST_PITCH = -30.0
NEARLY_DOWN = 10.0
YAW_DISAGREEMENT = 20.0
STUCK_YAW_DISAGREEMENT = 5.0
ROLL_BY_ORIENTATION = {1: 0, 3: 180, 6: -90, 8: 90}

_GIVE_HEIGHT = "give {option.height:METRES}"
_GIVE_HEADING = "give {option.heading:DEGREES}"
NO_POSITION = Notice("no_position", "its GPS position is empty or unreadable")
NO_HEIGHT = Notice("no_height", "no height above the ground is recorded", _GIVE_HEIGHT)
LOW_HEIGHT = Notice(
    "low_height", "the recorded height is under {least:g} m", _GIVE_HEIGHT, least=LEAST_HEIGHT_M
)
NO_PITCH = Notice(
    "no_pitch", "no pitch is recorded", "give {option.pitch:DEGREES}, -90 for straight down"
)
FLAT_PITCH = Notice(
    "flat_pitch",
    "the camera points less than {least:g} degrees below the horizon",
    "if that is wrong, give {option.pitch:DEGREES}",
    least=-FLATTEST_PITCH,
)
MIRRORED = Notice("mirrored", "the photo has been mirrored", "use the original")
NO_FLIGHT_YAW = Notice("no_flight_yaw", "the drone's own heading is not recorded", _GIVE_HEADING)
YAWS_DISAGREE = Notice(
    "yaws_disagree",
    "the camera's recorded heading disagrees with the drone's",
    "give {option.heading:flight}, {option.heading:gimbal} or {option.heading:DEGREES}",
)


def find_camera(
    tag: Geotag, size: tuple[int, int], placing: Placing
) -> tuple[Camera | None, list[Notice]]:
    """The camera of an upright photo of this size, and what is missing to place the photo.

    One that lacks only its position or angles is still given, looking straight down if need be:
    that shows the finest resolution that the photo can have.
    """
    missing = []
    height = placing.height or recorded_height(tag, placing)
    if height is None:
        missing.append(NO_HEIGHT)
    elif placing.height is None and height < LEAST_HEIGHT_M:
        height = None
        missing.append(LOW_HEIGHT)

    pitch = tag.pitch if placing.pitch is None else placing.pitch
    if pitch is None:
        missing.append(NO_PITCH)
    elif not is_steep(pitch):
        pitch = None
        missing.append(FLAT_PITCH)

    lens = tag.lens
    focal_px = lens.focal_px_of(placing.focal_length) if placing.focal_length else lens.focal_px
    if focal_px is None or lens.doubt == UNCALIBRATED:
        focal_px = None
        missing.append(lens.doubt)

    heading = _heading(tag, placing)
    if isinstance(heading, Notice):
        missing.append(heading)
        heading = 0.0
    if tag.position is None:
        missing = [NO_POSITION]
    if height is None or focal_px is None:
        return None, missing

    # A drone's angles describe its sensor, whichever way the photo was turned afterwards.
    roll = tag.roll + (ROLL_BY_ORIENTATION.get(tag.orientation, 0) if _is_drone(tag) else 0)
    if placing.pitch is None:
        heading -= _twist(tag)
    else:
        roll -= _twist(tag)
    pitch = -90.0 if pitch is None else pitch
    longitude, latitude = tag.position or (0, 0)
    optics = (focal_px, size, lens.intrinsics(size, focal_px, tag.orientation))
    return Camera(longitude, latitude, height, heading, pitch, roll, *optics), missing


def is_steep(pitch: float) -> bool:
    """Whether a camera points far enough down for the ground to be measured."""
    return -180 - FLATTEST_PITCH <= pitch <= FLATTEST_PITCH


def recorded_height(tag: Geotag, placing: Placing) -> float | None:
    """The metres above the field, by the photo's own record."""
    return None if tag.height is None else tag.height + (placing.take_off or 0)


def _is_drone(tag: Geotag) -> bool:
    return tag.gimbal_yaw is not None or tag.flight_yaw is not None


def _twist(tag: Geotag) -> float:
    """The part of the recorded roll that is really heading.

    Looking down, yaw and roll turn about one axis, and gimbals share a turn out between them at
    will. One that tips past straight down reports both half a turn on.
    """
    if abs(tag.roll) > 135:
        return tag.roll if _looks_down(tag) else 180
    gimbal, flight = tag.gimbal_yaw, tag.flight_yaw
    # If the yaws agree as they are, the camera really is on its side.
    agree = gimbal is not None and flight is not None and _apart(gimbal, flight) <= YAW_DISAGREEMENT
    return tag.roll if _looks_down(tag) and not agree else 0


def _looks_down(tag: Geotag) -> bool:
    return tag.pitch is not None and abs(tag.pitch + 90) < NEARLY_DOWN


def _apart(one: float, other: float) -> float:
    return abs((one - other + 180) % 360 - 180)


def _heading(tag: Geotag, placing: Placing) -> float | Notice:
    """Where the sensor's top edge points, or why there is no heading to trust."""
    flight = tag.flight_yaw
    if _is_drone(tag) and tag.orientation not in ROLL_BY_ORIENTATION:
        return MIRRORED
    if isinstance(placing.heading, int | float):
        return placing.heading
    if placing.heading == "flight":
        return NO_FLIGHT_YAW if flight is None else flight
    if tag.gimbal_yaw is None:
        remedy = _GIVE_HEADING + ("" if flight is None else " or {option.heading:flight}")
        no_heading = Notice("no_heading", "no heading from true north is recorded", remedy)
        return no_heading if tag.compass is None else tag.compass
    gimbal = tag.gimbal_yaw + _twist(tag)
    if flight is not None and placing.heading != "gimbal":
        limit = STUCK_YAW_DISAGREEMENT if abs(tag.gimbal_yaw) < 1 else YAW_DISAGREEMENT
        if _apart(gimbal, flight) > limit:
            return YAWS_DISAGREE
    return gimbal
