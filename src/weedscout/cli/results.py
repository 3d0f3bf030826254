"""Printing what `detect` found."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from weedscout.batch import Outcome, RunReport
from weedscout.batch.totals import Total, total_of
from weedscout.cli.common import complain, err, tell_of_earlier
from weedscout.core.sentences import counted, listed
from weedscout.rows.tables import MOSTLY_MERGED, Stand

MOST_ROWS = 12
LONGEST_LABEL = 30


def print_failure(outcome: Outcome) -> None:
    """If an input failed, one line that names it and the cause."""
    if outcome.error is not None:
        source = outcome.input
        name = source.path.as_posix() if "://" in source.label else source.path
        complain(printable(f"{name}: {outcome.error}", err))


def print_report(report: RunReport, output: Path, console: Console) -> None:
    """A short table of counts and cover, and what else the user should know."""
    done = [outcome for outcome in report.outcomes if outcome.counts]
    if done:
        console.print(_table(done, console))
    scaled = sum(outcome.density is not None for outcome in done)
    lines = (
        [*_stand((total := total_of(done)).stand), *_density(total, scaled, len(done))]
        if done
        else []
    )
    if report.resumed:
        lines.append(f"Resumed: {report.resumed} photos or tiles were finished already.")
    tell_of_earlier(report.earlier, console)
    noted = defaultdict(list)
    for outcome in filter(lambda outcome: outcome.note, done):
        noted[outcome.note].append(outcome.input.label)
    for note, labels in list(noted.items())[:MOST_ROWS]:
        lines.append(f"{labels[0] if len(labels) == 1 else f'{len(labels)} inputs'}: {note}")
    if len(noted) > MOST_ROWS:
        lines.append(f"summary.csv has {len(noted) - MOST_ROWS} more notes.")
    if videos := report.passed_over:
        lines.append(f"Passed over {listed(videos, 1)}: give a video by its own name.")
    if report.taught:
        lines.append(f"For close-ups or a robot in this crop, give -m {report.taught}")
    if report.failures:
        lines.append(f"{len(report.failures)} of {len(report.outcomes)} inputs failed.")
    kept = f"The earlier results in {output} were left as they are."
    for line in (*lines, kept if report.untouched else f"Results are in {output}"):
        console.print(printable(line, console), soft_wrap=True)


def _density(total: Total, scaled: int, inputs: int) -> list[str]:
    """A line on the plants per square metre, if any input has a scale."""
    plants = f"{total.weeds_per_m2:,.2f} weeds"
    # The rows give the better figure for the crop, and two would contradict each other.
    if total.crop_per_m2 is not None and not total.stand.plants_per_ha:
        plants += f" and {total.crop_per_m2:,.2f} crop plants"
    which = "" if scaled == inputs else f" in the {scaled} with a scale"
    return [f"Per m²: {plants}, on {total.area_m2:,.2f} m²{which}."] if scaled else []


def _stand(stand: Stand) -> list[str]:
    """A line on the crop rows, if there are any."""
    if not stand.rows:
        return []
    rows = counted(stand.rows, "row")
    parts = [rows, counted(stand.plants, "plant"), counted(stand.gaps, "gap")]
    if not stand.plants or stand.merged_share > MOSTLY_MERGED:
        if stand.covered_share is None:
            return [f"Stand: {rows}, with no separate crop plants to count."]
        parts[1] = f"{stand.covered_share:.0%} covered by plants too close to count"
    if stand.plants_per_m:
        parts.append(f"{stand.plants_per_m:.1f} plants a metre")
    if stand.plants_per_ha:
        parts.append(f"{round(stand.plants_per_ha, -2):,.0f} a hectare")
    return [f"Stand: {', '.join(parts)}. See rows.csv and gaps.csv."]


def _table(outcomes: list[Outcome], console: Console) -> Table:
    found = {name for outcome in outcomes for name, count in outcome.counts.items() if count}
    weeds = ["weed"] if "weed" in found else ["grass", "broadleaf"]
    if "weed" in found and found & {"grass", "broadleaf"}:
        weeds = ["grass", "broadleaf", "weed"]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column("image", overflow="fold")
    for heading in ("crop", *weeds, "crop cover", "weed cover"):
        table.add_column(heading, justify="right", no_wrap=True)

    def add_row(label: str, figures: Outcome | Total) -> None:
        counts = (figures.counts[name] for name in ("crop", *weeds))
        crop, weed = figures.cover["crop"], sum(figures.cover[name] for name in weeds)
        table.add_row(printable(label, console), *map(str, counts), f"{crop:.2%}", f"{weed:.2%}")

    for outcome in outcomes[:MOST_ROWS]:
        source = outcome.input
        add_row(source.label if len(source.label) <= LONGEST_LABEL else source.name, outcome)
    if len(outcomes) > MOST_ROWS:
        add_row(
            f"{len(outcomes) - MOST_ROWS} more",
            total_of([replace(each, share=None) for each in outcomes[MOST_ROWS:]]),
        )
    if len(outcomes) > 1:
        table.add_section()
        add_row(f"all {len(outcomes)}", total_of(outcomes))
    return table


def printable(text: str, console: Console) -> str:
    """A file name may hold line breaks, terminal codes, or letters that the console lacks."""
    text = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
    return text.encode(console.encoding, "backslashreplace").decode(console.encoding)
