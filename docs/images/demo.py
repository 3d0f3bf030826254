"""Redraw demo.jpg: the demo's synthetic field beside what the bundled model finds in it."""

from pathlib import Path

import numpy as np
from PIL import Image

import weedscout
from weedscout.synthetic import draw_field

rgb, _ = draw_field()
gap = np.full((len(rgb), 16, 3), 255, np.uint8)
picture = Image.fromarray(np.hstack([rgb, gap, weedscout.load_model().detect(rgb).overlay()]))
picture.thumbnail((1760, 1760), Image.Resampling.LANCZOS)
picture.save(Path(__file__).with_suffix(".jpg"), quality=78, optimize=True)
