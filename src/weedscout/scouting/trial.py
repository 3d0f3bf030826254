"""A trial's tables: a row per plot, and means over plots for each treatment."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from weedscout.aerial.dates import date_in
from weedscout.notices import Notice
from weedscout.scouting.amounts import GROUPS, UNNAMED, Amounts, species_group
from weedscout.scouting.assessments import Assessment, assess
from weedscout.scouting.findings import ReportError, ScoutedImage
from weedscout.scouting.measures import (
    OF_CROP,
    controls_of,
    is_count,
    measured,
    measures_of,
    parts_of,
)
from weedscout.scouting.plot_file import Plot, PlotList
from weedscout.scouting.statistics.control import Readings, percent_control
from weedscout.scouting.statistics.means import ratio
from weedscout.storage.csv_files import Row

CONTROLS = controls_of("weeds", "grass", "broadleaf")
LEAST_BEFORE = 5
"""With fewer weeds in a treatment's plots before spraying, they had not yet come up."""


class Trial:
    """Its rows have NaN for a figure that is missing, and never 0."""

    def __init__(
        self,
        images: Sequence[ScoutedImage],
        plot_list: PlotList,
        control: str | None,
        design: str | None = None,
    ) -> None:
        """Without a `design`, it is in blocks if the plot file has any."""
        blocks = {each.plot.block for each in plot_list.entries}
        if design == "blocks" and len(blocks) < 2:
            text = (
                "{option.design:blocks} needs a column block in the plot file, with several blocks"
            )
            raise ReportError(Notice("no_blocks", text))
        self.has_blocks = len(blocks) > 1 and design != "random"
        self.plot_list = plot_list
        self.control = None if control is None else plot_list.treatment(control)
        self.assessments, self.in_no_plot = assess(images, plot_list)
        self.dates = list(dict.fromkeys(each.date for each in self.assessments))
        """Those of the visits in order, or one that is empty."""
        self.groups: dict[tuple[str, str], list[Assessment]] = defaultdict(list)
        """The plots of each date and treatment."""
        for each in self.assessments:
            self.groups[each.date, each.plot.treatment].append(each)
        self.species = Amounts.join([e.amounts for e in self.assessments if e.amounts]).species()
        self.parts = (*map(species_group, self.species), *UNNAMED)
        """The groups that add up to all the weeds: each species, and each type's other weeds."""
        self.has_colour = any(
            np.isfinite(plants.green_share).any()
            for each in images
            for plants in (each.plants, *each.batches)
        )
        self._measures = (
            *measures_of(*GROUPS, *self.parts),
            "gap_share",
            "crop_size_cm2",
            "crop_green_share",
        )
        self._controls = CONTROLS | controls_of(*self.parts) | OF_CROP
        self.plots = {each: self._plot_row(each) for each in self.assessments}
        self.treatments = {key: self._treatment_row(*key) for key in self.groups}
        for day, name in self.groups if self.control else ():
            if not self.is_before_spraying(day, name):
                self._add_control(day, name)

    @property
    def last_date(self) -> str:
        """The last one on which any plot was measured."""
        return [each.date for each in self.assessments if each.amounts][-1]

    def on(self, day: str) -> list[Assessment]:
        """The plots that were measured on a date."""
        return [each for each in self.assessments if each.date == day and each.amounts]

    def rows_on(self, day: str) -> dict[str, Row]:
        """The row of each treatment on a date."""
        return {name: row for (on, name), row in self.treatments.items() if on == day}

    def is_before_spraying(self, day: str, treatment: str | None = None) -> bool:
        """For the untreated plots, and for those that do not tell, the others decide."""
        return (self._states[day, treatment] or self._states[day, None]) == {False}

    def baseline(self, day: str, treatment: str) -> str | None:
        """The date of the last count before a treatment was sprayed."""
        earlier = reversed(self.dates[: self.dates.index(day)])
        return next((each for each in earlier if self.is_before_spraying(each, treatment)), None)

    def values(self, plots: Iterable[Assessment], measure: str) -> np.ndarray:
        """One measure of some plots."""
        return np.array([self.plots[each][measure] for each in plots], float)

    def is_countable(self, plots: Iterable[Assessment], measure: str) -> bool:
        """False for a count of weeds with a mat among the plots."""
        counts_weeds = is_count(measure) and measure != "crop_per_m2"
        return not (
            counts_weeds and any(self.plots[each]["count_is_lower_bound"] for each in plots)
        )

    def blocks(self, plots: Iterable[Assessment]) -> NDArray[np.str_]:
        """The block of each plot, which is the same for all in a design without any."""
        return np.array([each.plot.block * self.has_blocks for each in plots], str)

    def count(self, plots: Iterable[Assessment], *groups: str) -> int:
        """All the plants of some groups in some plots."""
        amounts = [each.amounts for each in plots if each.amounts]
        return int(sum(each.count(group).sum() for each in amounts for group in groups))

    def others(self, plots: Sequence[Assessment]) -> Row:
        """The other columns of the plot file, where all of these plots agree in them."""
        rows = [self._others[each] for each in plots]
        distinct = {name: {row[name] for row in rows} - {None} for name in rows[0]}
        return {name: each.pop() if len(each) == 1 else None for name, each in distinct.items()}

    @cached_property
    def _states(self) -> dict[tuple[str, str | None], set[bool]]:
        """Whether the plots had been sprayed, by date and treatment, and by date alone."""
        states = defaultdict(set)
        for each in self.assessments:
            if each.is_sprayed is not None and each.plot.treatment != self.control:
                for treatment in (each.plot.treatment, None):
                    states[each.date, treatment].add(each.is_sprayed)
        return states

    @cached_property
    def _others(self) -> dict[Assessment, Row]:
        """A plot that was missed keeps what is the same for it on every date."""
        entries, rows = defaultdict[Plot, list](list), {}
        for entry in self.plot_list.entries:
            entries[entry.plot].append(entry)
        first = self.plot_list.entries[0]
        adds_days = all(each.days_after is None for each in self.plot_list.entries)
        adds_days &= any(each.sprayed for each in self.plot_list.entries)
        for each in self.assessments:
            row: Row = {}
            for name in first.others:
                cells = (entry.others[name] for entry in each.entries or entries[each.plot])
                own = list(dict.fromkeys(cell for cell in cells if cell is not None))
                joined = "; ".join(map(str, own)) if each.entries and own else None
                row[name] = own[0] if len(own) == 1 else joined
            sprayed = entries[each.plot][0].sprayed
            if adds_days:
                row.setdefault("days_after_treatment", _days_between(sprayed, each.date))
            rows[each] = row
        return rows

    def _plot_row(self, each: Assessment) -> Row:
        row: Row = dict.fromkeys((*self._measures, *self._controls, "area_m2"), np.nan) | {
            "plot": each.plot.name,
            "treatment": each.plot.treatment,
            "block": each.plot.block,
            "date": each.date,
            "images": sum(not image.error for image in each.images),
            "count_is_lower_bound": None,
            "note": "; ".join(each.notes),
            "before_spraying": self.is_before_spraying(each.date, each.plot.treatment),
        }
        if (amounts := each.amounts) is None:
            return row
        row |= measured(amounts, self.parts, has_colour=self.has_colour)
        if len(scaled := amounts[amounts.is_scaled]):
            row |= {"area_m2": scaled.area_m2.sum(), "weeds": int(scaled.count("weeds").sum())}
        if np.isfinite(row["gap_share"]):
            row["gaps"] = int(amounts.stand[:, 1].sum())
        return row | {"count_is_lower_bound": amounts.is_mat}

    def _treatment_row(self, day: str, treatment: str) -> Row:
        plots = [self.plots[each] for each in self.groups[day, treatment]]
        row: Row = {name + end: np.nan for name in self._controls for end in ("", "_se")}
        row |= {name: plots[0][name] for name in ("treatment", "date", "before_spraying")}
        for name in self._measures:
            values = np.array([each[name] for each in plots if np.isfinite(each[name])])
            row[name], row[f"{name}_se"] = ratio(values, np.ones(len(values)))
        seen = [each for each in plots if each["images"]]
        _note(row, "without an image", (each["plot"] for each in plots if not each["images"]))
        unscaled = (each["plot"] for each in seen if np.isnan(each["area_m2"]))
        _note(row, "left out of the densities", unscaled)
        is_bound = any(each["count_is_lower_bound"] for each in seen) if seen else None
        return row | {"plots": len(seen), "count_is_lower_bound": is_bound}

    def _add_control(self, day: str, treatment: str) -> None:
        row, names = self.treatments[day, treatment], (treatment, self.control or "")
        baseline = self.baseline(day, treatment)
        now = [self.groups[day, name] for name in names]
        before = [self.groups[baseline, name] for name in names] if baseline else []
        uncorrected = []
        for column, measure in self._controls.items():
            group = parts_of(measure)[0]
            used = before if all(_had_come_up(each, group) for each in before) else []
            if not all(self.is_countable(plots, measure) for plots in now + used):
                continue
            readings = [
                Readings(
                    self.blocks(plots),
                    self.values(plots, measure),
                    self.values(used[index], measure) if used else np.ones(len(plots)),
                )
                for index, plots in enumerate(now)
            ]
            row[column], error, of_plot = percent_control(*readings)
            if column in OF_CROP:
                row[column], of_plot = 100 - row[column], 100 - of_plot
            row[f"{column}_se"] = np.nan if treatment == self.control else error
            for each, percent in zip(now[0], of_plot, strict=True):
                self.plots[each][column] = percent
            if used:
                row[f"{group}_baseline_date"] = baseline
            elif before and column in CONTROLS and np.isfinite(row[column]):
                uncorrected.append(group)
        row["baseline_date"] = row.get("weeds_baseline_date")
        _note(row, "too few before spraying to correct for", dict.fromkeys(uncorrected))
        if np.isfinite(row["control_cover_percent"]):
            rows = [self.plots[each] for each in now[0] if each.amounts]
            lone = (each["plot"] for each in rows if np.isnan(each["control_cover_percent"]))
            _note(row, "with nothing to compare them with", lone)


def _had_come_up(plots: Sequence[Assessment], group: str) -> bool:
    amounts = [each.amounts for each in plots if each.amounts]
    counted = sum(each.count(group).sum() for each in amounts)
    return counted >= LEAST_BEFORE or (counted > 0 and any(each.is_mat for each in amounts))


def _note(row: Row, why: str, names: Iterable[str]) -> None:
    listed = ", ".join(names)
    row["note"] = "; ".join(filter(None, (row.get("note"), listed and f"{why}: {listed}")))


def _days_between(start: str, end: str) -> int | None:
    are_dates = start and date_in(end) == end
    return (date.fromisoformat(end) - date.fromisoformat(start)).days if are_dates else None
