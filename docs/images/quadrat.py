"""Redraw quadrat.jpg: a photo of the drawn trial beside its overlay."""

import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from weedscout.batch import detect_files
from weedscout.scouting.example import draw_trial

with tempfile.TemporaryDirectory() as scratch:
    draw_trial(Path(scratch))
    photo = min(Path(scratch, "photos").iterdir())
    detect_files(photo, Path(scratch, "found"))
    paths = (photo, Path(scratch, "found", "overlays", photo.name))
    before, after = (np.asarray(Image.open(path)) for path in paths)
picture = Image.fromarray(np.hstack([before, np.full((len(before), 16, 3), 255, np.uint8), after]))
picture.thumbnail((1200, 1200), Image.Resampling.LANCZOS)
picture.save(Path(__file__).with_suffix(".jpg"), quality=75, optimize=True)
