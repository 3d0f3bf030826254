"""From findings to a report."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from weedscout import reporting
from weedscout.core.sentences import counted
from weedscout.errors import require_between
from weedscout.geo.options import Threshold
from weedscout.geo.units import units_named
from weedscout.notices import REPORT, Notice, Wording
from weedscout.scouting import answer, tables
from weedscout.scouting.analysis import comparisons_of, responses_of
from weedscout.scouting.analysis_page import (
    agreement_sections,
    comparison_sections,
    response_sections,
    trial_answer,
    trial_notices,
)
from weedscout.scouting.close_ups import weed_sample
from weedscout.scouting.days import read_dates
from weedscout.scouting.eye_counts import Pair, pairs_in
from weedscout.scouting.field_page import map_sections, stand_sections, weed_sections
from weedscout.scouting.findings import Findings, ReportError, ScoutedImage
from weedscout.scouting.injury_page import injury_answer, injury_sections
from weedscout.scouting.limits_page import limit_sections
from weedscout.scouting.methods import methods
from weedscout.scouting.page import Page, sentence
from weedscout.scouting.plot_file import PlotList
from weedscout.scouting.report import Report
from weedscout.scouting.selection import Selection
from weedscout.scouting.species_page import species_sections, unnamed_notices
from weedscout.scouting.trial import Trial
from weedscout.scouting.trial_page import key_table, plot_section, treatment_sections
from weedscout.scouting.visits import of_flights
from weedscout.scouting.words import Terms
from weedscout.storage.cache import fingerprint
from weedscout.storage.csv_files import Row

if TYPE_CHECKING:
    from weedscout.geo.boundary import Boundary


@dataclass(frozen=True, kw_only=True)
class ReportOptions:
    """Those of `weedscout.report`, with the plot file and the boundary already read."""

    plots: PlotList | None = None
    control: str | None = None
    sprayed: str | datetime.date | None = None
    design: str | None = None
    counts: Path | None = None
    boundary: "Boundary | None" = None
    flights: Sequence[str] = ()
    threshold: float | str | None = None
    sown: float | None = None
    units: str = "l/ha"
    grower: str | None = None
    farm: str | None = None
    field: str | None = None
    adviser: str | None = None
    date: str | datetime.date | None = None
    comments: str | None = None
    wording: Wording = REPORT

    def __post_init__(self) -> None:
        of_trial, of_field = ("control", "sprayed", "design"), ("threshold", "sown")
        for name in of_field if self.plots else of_trial:
            if getattr(self, name) is not None:
                text = "is for a field, not for a trial with" if self.plots else "needs"
                text = f"{{option.{name}}} {text} {{option.plots}}"
                raise ReportError(Notice("option_does_not_fit", text, name=name))
        if self.design not in (None, "blocks", "random"):
            text = "{option.design} is blocks or random, not '{value}'"
            raise ReportError(Notice("bad_design", text, value=str(self.design)))
        unit = f"seeds per {Terms(units_named(self.units)).field_unit}"
        require_between("{option.sown}", self.sown, 1000, 20_000_000, unit)


def make_report(findings: Findings, options: ReportOptions) -> Report:
    """The report on a field or, with a list of plots, on a trial."""
    return _Composer(findings, options).report()


def write_report(findings: Findings, folder: str | Path, **options: Any) -> Report:
    """Make a report with the keywords of `ReportOptions`, and write its files."""
    report = make_report(findings, ReportOptions(**options))
    report.write(folder)
    return report


class _Composer:
    def __init__(self, findings: Findings, options: ReportOptions) -> None:
        self._findings, self._options, images = findings, options, list(findings.images)
        self._say = Terms(units_named(options.units), findings.crop or "crop")
        self._chosen = Selection(of_flights(images, options.flights) if options.flights else images)
        if options.boundary:
            self._chosen.notices += options.boundary.notices
            self._chosen.keep_within(options.boundary.outline)

    def report(self) -> Report:
        options = self._options
        report = self._of_trial(options.plots) if options.plots else self._of_field()
        files = [each for each in (options.plots and options.plots.path, options.counts) if each]
        subject = (
            self._findings.source,
            options.flights,
            options.boundary and options.boundary.name,
        )
        images = ((each.name, each.date, each.position) for each in self._findings.images)
        sources = map(fingerprint, [subject, *images, *(each.name for each in files)])
        return replace(report, inputs=files, sources=list(sources))

    def _of_field(self) -> Report:
        options, say, overview = self._options, self._say, self._chosen.last_visit()
        summary = answer.main_weeds(overview, say)
        if options.threshold is not None:
            threshold = Threshold.of("threshold", options.threshold)
            summary.append(answer.over_threshold(overview, threshold, say))
        sown = options.sown and options.sown / say.units.hectares
        summary += filter(None, [answer.stand(overview, sown, say)])
        figures, (pairs, agreement) = answer.key_figures(overview, say), self._by_eye()

        def draw() -> tuple[str, reporting.Charts]:
            page = Page(self._findings, say, options.wording)
            blocks = [
                *self._top(
                    overview.images, [], reporting.answer(*summary), reporting.tiles(figures)
                ),
                *weed_sections(page, overview, "Weeds"),
                *map_sections(page, overview),
                *stand_sections(page, overview),
                *agreement_sections(page, pairs, agreement),
                *weed_sample(page, overview),
                *limit_sections(page, overview, self._chosen.left_out),
            ]
            return reporting.render_report("Scouting report", blocks), page.charts

        return Report(draw, summary, figures, self._chosen.notices, agreement=agreement)

    def _of_trial(self, plots: PlotList) -> Report:
        options, say, chosen = self._options, self._say, self._chosen
        if sprayed := str(options.sprayed or ""):
            plots = plots.sprayed_on(read_dates({sprayed: "the day of spraying"})[sprayed])
        trial = Trial(chosen.images, plots, options.control, options.design)
        overview, day = chosen.last_assessment(trial), trial.last_date
        comparisons, (responses, doubts) = list(comparisons_of(trial)), responses_of(trial)
        chosen.notices += [*trial_notices(trial, comparisons), *unnamed_notices(trial), *doubts]
        pairs, agreement = self._by_eye(trial)
        summary = trial_answer(trial, comparisons, responses, say)
        summary += injury_answer(trial, comparisons, say)
        controls = [each for each in trial.on(day) if each.plot.treatment == trial.control]
        untreated = chosen.overview_of(controls) if controls else None

        def draw() -> tuple[str, reporting.Charts]:
            page = Page(self._findings, say, options.wording)
            used = dict.fromkeys(image for each in trial.assessments for image in each.images)
            title = ", on ".join(filter(None, (f"The weeds in {trial.control}", day)))
            blocks = [
                *self._top(list(used), trial.dates, reporting.answer(*summary)),
                *treatment_sections(page, trial, comparisons),
                *comparison_sections(comparisons, say),
                *species_sections(page, trial, comparisons),
                *injury_sections(page, trial, comparisons),
                *response_sections(page, trial, responses),
                *agreement_sections(page, pairs, agreement),
                *(weed_sections(page, untreated, title) if untreated else []),
                *map_sections(page, overview),
                *weed_sample(page, overview),
                *limit_sections(page, overview, chosen.left_out),
                reporting.heading("Methods"),
                reporting.text(methods(page, trial, comparisons, responses)),
                *plot_section(trial, say),
            ]
            return reporting.render_report("Trial report", blocks), page.charts

        return Report(
            draw,
            summary,
            answer.key_figures(untreated, say) if untreated else {},
            chosen.notices,
            plots=tables.plot_rows(trial),
            treatments=tables.treatment_rows(trial),
            species=tables.species_rows(trial),
            plot_species=tables.plot_species_rows(trial),
            anova=tables.anova_rows(trial, comparisons),
            dose_response=tables.response_rows(trial, responses),
            agreement=agreement,
            key_table=key_table(trial, say),
        )

    def _by_eye(self, trial: Trial | None = None) -> tuple[list[Pair], list[Row]]:
        if self._options.counts is None:
            return [], []
        pairs, notices = pairs_in(self._options.counts, self._chosen.images, trial)
        self._chosen.notices += notices
        return pairs, tables.agreement_rows(pairs)

    def _top(self, images: Sequence[ScoutedImage], visits: list[str], *opening: str) -> list[str]:
        """Whom it is for, the answer, what the reader must know, and the adviser's comments."""
        options, used = self._options, [each for each in images if not each.error]
        days = list(filter(None, visits)) or sorted({each.date for each in used if each.date})
        details = {
            "Grower": options.grower,
            "Farm": options.farm,
            "Field": options.field or (options.boundary.name if options.boundary else None),
            "Crop": self._findings.crop,
            "Adviser": options.adviser,
            "Date": str(options.date or "") or " to ".join(dict.fromkeys(days[:1] + days[-1:])),
            "Made from": _counted_images(used),
        }
        notes = [reporting.note(sentence(each, options.wording)) for each in self._chosen.notices]
        blocks = [reporting.details(details), *opening, *notes]
        if options.comments:
            blocks += [reporting.heading("Comments", 3), reporting.text(options.comments)]
        return blocks


def _counted_images(images: Sequence[ScoutedImage]) -> str:
    mosaics = [each.whole for each in images if each.footprint and each.footprint.is_mosaic]
    kinds = {"photo": len(images) - len(mosaics), "orthomosaic": len(set(mosaics))}
    return " and ".join(counted(number, noun) for noun, number in kinds.items() if number)
