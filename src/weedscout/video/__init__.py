"""Video and cameras: plants that keep their id and class, and what a machine needs to act."""

from weedscout.images.video import Frame
from weedscout.video.live import Capture, camera, newest, stream
from weedscout.video.robot.boom import Boom
from weedscout.video.robot.guidance import Guidance
from weedscout.video.robot.mount import GroundPoints, Mount, Overhead
from weedscout.video.robot.rig import Rig
from weedscout.video.run import VideoSummary, detect_video, print_json_line
from weedscout.video.tracked import Stall, TrackedFrame
from weedscout.video.tracker import Tracker

__all__ = [
    "Boom",
    "Capture",
    "Frame",
    "GroundPoints",
    "Guidance",
    "Mount",
    "Overhead",
    "Rig",
    "Stall",
    "TrackedFrame",
    "Tracker",
    "VideoSummary",
    "camera",
    "detect_video",
    "newest",
    "print_json_line",
    "stream",
]
