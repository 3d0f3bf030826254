"""Video and cameras: plants that keep their id and class from frame to frame."""

from weedscout.images.video import Frame
from weedscout.video.live import camera, newest
from weedscout.video.run import VideoSummary, detect_video, print_json_line
from weedscout.video.tracked import TrackedFrame
from weedscout.video.tracker import Tracker

__all__ = [
    "Frame",
    "TrackedFrame",
    "Tracker",
    "VideoSummary",
    "camera",
    "detect_video",
    "newest",
    "print_json_line",
]
