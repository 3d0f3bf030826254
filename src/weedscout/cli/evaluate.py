"""weedscout evaluate"""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from rich import box
from rich.table import Table

from weedscout.cli.common import (
    ClassFlags,
    CropOption,
    DataFolders,
    Device,
    Output,
    Sensitivity,
    Threads,
    out,
    progress_display,
    tell_of_earlier,
)
from weedscout.core.plants import DEFAULT_SENSITIVITY
from weedscout.errors import require_extra
from weedscout.evaluation.summary import by_folder, columns_of, shown
from weedscout.load import load_model
from weedscout.storage import OutputFolder

ModelFiles = Annotated[
    list[Path] | None,
    typer.Option(
        "--model",
        "-m",
        help="A model file, 'bundled' (the default) or 'fast'. Repeat it to compare models.",
    ),
]
GroundResolution = Annotated[
    float | None,
    typer.Option(help="The size of a pixel on the ground, to count weeds per m²."),
]


def evaluate(
    data: DataFolders,
    output: Output,
    model: ModelFiles = None,
    classes: ClassFlags = None,
    sensitivity: Sensitivity = DEFAULT_SENSITIVITY,
    crop: CropOption = "maize",
    mm_per_px: GroundResolution = None,
    device: Device = "auto",
    threads: Threads = None,
) -> None:
    """Score models on labelled folders, and write metrics.json and report.html."""
    require_extra("report", "matplotlib", "jinja2")
    from weedscout.evaluation.evaluate import evaluate_models
    from weedscout.evaluation.report import write_evaluation
    from weedscout.labels import parse_class_flags, read_dataset

    mapping = parse_class_flags(classes)
    files, folders = _each_once(model or [Path("bundled")]), _each_once(data)
    models = {
        name: load_model(file, device=device, threads=threads)
        for name, file in zip(_distinct([file.name for file in files], files), files, strict=True)
    }
    sources = [
        *(each.digest for each in models.values()),
        *(each.resolve().as_uri() for each in folders),
    ]
    planned = ("metrics.json", "report.html")
    with (
        OutputFolder(output, "evaluate", planned=planned, sources=sources) as results,
        progress_display() as progress,
    ):
        sets = [read_dataset(folder, mapping, progress=progress) for folder in folders]
        named = dict(zip(_distinct([each.name for each in sets], folders), sets, strict=True))
        evaluation = evaluate_models(
            models,
            named,
            sensitivity=sensitivity,
            mm_per_px=mm_per_px,
            crop=crop,
            progress=progress,
        )
        metrics = write_evaluation(evaluation, results.drafts)
    tell_of_earlier(results.moved_to)
    for line in evaluation.notes:
        out.print(line, soft_wrap=True)
    _print_scores(metrics)
    out.print(f"Wrote {output / 'metrics.json'} and {output / 'report.html'}", soft_wrap=True)


def _each_once(paths: Sequence[Path]) -> list[Path]:
    return list({path.resolve(): path for path in paths}.values())


def _distinct(names: list[str], paths: list[Path]) -> list[str]:
    """The names, or the paths as typed where names are shared."""
    pairs = zip(names, paths, strict=True)
    return [name if names.count(name) == 1 else str(path) for name, path in pairs]


def _print_scores(metrics: dict[str, Any]) -> None:
    """Print a Markdown table for a file or pipe, and on a terminal a narrow table per folder."""
    columns = columns_of(metrics)
    if out.is_terminal:
        for folder, models in by_folder(metrics):
            table = _table([folder], list(models), box.SIMPLE_HEAD)
            for column in columns:
                values = (shown(column.key, scores[column.key]) for scores in models.values())
                table.add_row(column.title, *values)
            out.print(table)
        return
    table = _table(["folder", "model"], ["photos", *(each.title for each in columns)], box.MARKDOWN)
    for folder, models in by_folder(metrics):
        for name, scores in models.items():
            values = (shown(column.key, scores[column.key]) for column in columns)
            table.add_row(folder, name, str(scores["photos"]), *values)
    table.width = out.measure(table, options=out.options.update_width(1000)).maximum
    out.print(table, crop=False)


def _table(names: list[str], figures: list[str], lines: box.Box) -> Table:
    table = Table(box=lines)
    for title in (*names, *figures):
        table.add_column(title, justify="left" if title in names else "right", overflow="fold")
    return table
