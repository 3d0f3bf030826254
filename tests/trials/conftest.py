import csv

import numpy as np
import pytest

from weedscout.classes import GRASS
from weedscout.core.plants import Plants
from weedscout.reports import report
from weedscout.scouting import Findings, ScoutedImage


@pytest.fixture
def trial(tmp_path):
    """The report on rows of a plot file, each with a photo of 1 m² that has so many `weeds`.

    Each weed covers 0.01% of it, unless a row gives their `cover`. A row may give the day on which
    its photo was `taken`. A plot is named by its treatment and block, or else by its row.
    `weeds` may also be `Plants`, with a pixel for each cm².
    """

    def make(rows, **options):
        images, lines = [], []
        for number, row in enumerate(map(dict, rows)):
            count, name = row.pop("weeds"), f"{number}.jpg"
            cover, taken = row.pop("cover", None), row.pop("taken", None)
            if isinstance(count, Plants):
                shares = count.cover(1e4)
                images.append(ScoutedImage(name, date=taken, area_m2=1, cover=shares, plants=count))
            elif count is not None:
                plants = Plants.of(np.full(count, GRASS))
                shares = {"grass": count / 1e4 if cover is None else cover}
                images.append(
                    ScoutedImage(name, date=taken, area_m2=1, cover=shares, plants=plants)
                )
            plot = f"{row['treatment']} {row.get('dose', '')}" if "block" in row else number
            lines.append({"image": name, "plot": plot} | row)
        with (tmp_path / "layout.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, dict.fromkeys(key for each in lines for key in each))
            writer.writeheader()
            writer.writerows(lines)
        findings = Findings(images, "painted", settings={"crop": "none"})
        return report(findings, plots=tmp_path / "layout.csv", **options)

    return make


@pytest.fixture
def blocks():
    """Rows for treatments with a count in each block, and with other cells that they all share."""

    def rows(counts, **cells):
        return [
            {"treatment": name, "block": block, "weeds": weeds} | cells
            for name, each in counts.items()
            for block, weeds in enumerate(each, 1)
        ]

    return rows
