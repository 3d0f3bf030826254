"""What one frame tells a controller."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from weedscout.notices import COMMAND, Notice
from weedscout.video.align import Points
from weedscout.video.robot.boom import Pulse
from weedscout.video.robot.odometer import Velocity
from weedscout.video.robot.rows import Row
from weedscout.video.robot.view import View

Status = Literal["stalled", "unjudged", "lost", "astray", "doubt", "late", "partial", "ok"]
"""The gravest first. docs/robot.md says what each means."""


@dataclass(frozen=True, eq=False)
class Guidance:
    """What one frame tells a controller. Lengths are millimetres with a mount, and else pixels.

    `velocity` has `ahead`, `left` and `turn`, each per second. A row has a lasting `number`, an
    `offset` and a `heading`, and is kept for one frame's length after it was last found. A pulse
    has a `nozzle`, `open_s` and `close_s`.
    """

    status: Status
    view: View
    has_boom: bool
    notices: list[Notice] = field(default_factory=list)
    """What the user must know, as about the call of crop and weed."""
    velocity: Velocity | None = None
    rows: list[Row] = field(default_factory=list)
    row: Row | None = None
    """The one to steer by."""
    stems: Points = field(default_factory=lambda: np.zeros((0, 2)))
    """The (ahead, left) of each of the frame's plants."""
    clearances: Points = field(default_factory=lambda: np.zeros(0))
    """From each weed's stem to the nearest crop stem; NaN for the crop, and if none is known."""
    pulses: list[Pulse] | None = None
    """All that the nozzles are to do from this frame on; None if that cannot be told."""

    @property
    def notes(self) -> list[str]:
        """The notices as the JSON lines have them."""
        return list(map(COMMAND.of, self.notices))

    def plant_columns(self) -> dict[str, Points]:
        """What a mount adds to each plant of a JSON line."""
        if self.view.unit != "mm":
            return {}
        ahead, left = self.stems.T
        columns = {"stem_ahead_mm": ahead, "stem_left_mm": left, "clearance_mm": self.clearances}
        return {name: cells.round(1) for name, cells in columns.items()}

    def fields(self) -> dict[str, Any]:
        """Its keys of a JSON line."""
        unit = self.view.unit

        def described(row: Row) -> dict[str, Any]:
            place = {f"offset_{unit}": round(row.offset, 1), "heading_deg": round(row.heading, 2)}
            return {"row": row.number, **place}

        rates = (f"speed_{unit}_s", f"drift_{unit}_s", "turn_deg_s")
        fields: dict[str, Any] = {"status": self.status, **dict.fromkeys(rates)}
        if self.notes:
            fields["note"] = "; ".join(self.notes)
        if self.velocity is not None:
            fields |= zip(rates, (round(each, 1) for each in self.velocity), strict=True)
        fields["row"] = described(self.row) if self.row else None
        fields["rows"] = [described(row) for row in self.rows]
        if self.has_boom:
            fields["nozzles"] = self.pulses and [
                {"nozzle": nozzle, "open": round(start, 3), "close": round(end, 3)}
                for nozzle, start, end in self.pulses
            ]
        return fields

    def row_strokes(self) -> list[Points]:
        """The rows across the frame as polylines, in shares of its width and height."""
        view = self.view
        strokes: list[Points] = []
        for _, offset, heading in self.rows:
            way = np.array([np.cos(np.radians(heading)), np.sin(np.radians(heading))])
            along = view.middle @ way + view.length * np.linspace(-2, 2, 400)
            places = np.outer(along, way) + offset * way[::-1] * (-1, 1)
            if len(places := places[view.shows(places)]) > 1:
                strokes.append(view.to_pixels(places[[0, -1]]) / view.size)
        return strokes
