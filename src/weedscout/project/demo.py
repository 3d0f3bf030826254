"""The demo: drawn photos to correct and teach with, and a small placed field to spray."""

from contextlib import suppress

from PIL import Image

from weedscout.batch.demo import write_mosaic
from weedscout.errors import MissingExtraError
from weedscout.project.photos import PhotoRecord
from weedscout.project.project import Project
from weedscout.synthetic import draw_field

_PHOTOS = 6


def add_demo(project: Project) -> list[PhotoRecord]:
    """Draw the demo and add it. Without the `geo` extra, it has only the photos."""
    photos, added = project.photos, []
    for seed in range(_PHOTOS):
        with photos.draft() as draft:
            Image.fromarray(draw_field(seed)[0]).save(draft, quality=92)
            added += photos.adopt(draft, f"demo-field-{seed + 1}.jpg", demo=True)
    with suppress(MissingExtraError), photos.draft("field.tif") as draft:
        write_mosaic(draft)
        added += photos.adopt(draft, "demo-orthomosaic.tif", demo=True)
    return added
