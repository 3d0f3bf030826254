"""The sheet of marker cards for a quadrat, to print and cut out."""

import io
from pathlib import Path

import cv2
from PIL import Image, ImageDraw, ImageFont

from weedscout.aerial.quadrat import DICTIONARY, MARGIN_MM, MARKER_MM, Quadrat

PX_PER_MM = 10
PAGE_MM = (210, 279)
"""The width of A4 and the length of US Letter, so that it fits both."""
CARD_MM = MARKER_MM + 2 * MARGIN_MM
STEPS = (
    "Print on matt paper at actual size, and cut along the lines.",
    "Fix a card flat on each corner of the frame, in any order, outside the ground to be",
    "counted. Its black tip touches the inner corner of the frame.",
    "Photograph from above, with all four cards in view. Then run: weedscout detect",
)


def draw_card(marker_id: int, label: str = "", px_per_mm: int = PX_PER_MM) -> Image.Image:
    """A card, in greys, whose tip is its bottom right corner."""
    side, margin = CARD_MM * px_per_mm, MARGIN_MM * px_per_mm
    card, dictionary = Image.new("L", (side, side), 255), cv2.aruco.getPredefinedDictionary
    marker = dictionary(DICTIONARY).generateImageMarker(marker_id, MARKER_MM * px_per_mm)
    card.paste(Image.fromarray(marker), (margin, margin))
    pen = ImageDraw.Draw(card)
    pen.polygon([(side, side), (side - margin, side), (side, side - margin)], 0)
    pen.text((margin, 2 * px_per_mm), label, 0, ImageFont.load_default(3.5 * px_per_mm))
    return card


def write_sheet(path: Path, quadrat: Quadrat) -> None:
    """Write the PDF. A file that is there already is refused."""
    page = Image.new("L", (PAGE_MM[0] * PX_PER_MM, PAGE_MM[1] * PX_PER_MM), 255)
    pen, size = ImageDraw.Draw(page), f"{quadrat.width_cm} x {quadrat.length_cm} cm"

    def write(top_mm: float, words: str, height_mm: float) -> None:
        font = ImageFont.load_default(height_mm * PX_PER_MM)
        pen.text((14 * PX_PER_MM, top_mm * PX_PER_MM), words, 0, font)

    write(18, f"Markers for a quadrat of {size} inside", 7)
    for line, words in enumerate(STEPS):
        write(33 + 7 * line, words, 4.2)
    for number, marker_id in enumerate(quadrat.marker_ids):
        row, column = divmod(number, 2)
        left, top = (
            (14 + column * (CARD_MM + 4)) * PX_PER_MM,
            (72 + row * (CARD_MM + 4)) * PX_PER_MM,
        )
        card = draw_card(marker_id, f"weedscout, {size}")
        page.paste(card, (left, top))
        pen.rectangle((left - 2, top - 2, left + card.width + 1, top + card.height + 1), None, 0, 2)
    contents = io.BytesIO()
    page.convert("1", dither=Image.Dither.NONE).save(contents, "PDF", resolution=25.4 * PX_PER_MM)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        file.write(contents.getvalue())
