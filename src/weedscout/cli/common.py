"""Options and terminal output that several commands share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Annotated, Any, cast

import rich.progress
import typer
from rich.console import Console

from weedscout.core.progress import Progress
from weedscout.storage.pipes import piping


class _Messages:
    """A standard stream whose reader may leave, as `head` does, without ending the work."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        return getattr(getattr(sys, self._name), attribute)

    def write(self, text: str) -> None:
        if (stream := getattr(sys, self._name)) is not None:
            with suppress(BrokenPipeError), piping(stream):
                stream.write(text)
                stream.flush()

    def flush(self) -> None:
        """Each write has done so."""


# Markup is off so that a file name in brackets stays text.
out, err = (
    Console(file=cast(IO[str], _Messages(name)), markup=False, highlight=False, emoji=False)
    for name in ("stdout", "stderr")
)

Output = Annotated[Path, typer.Option("--output", "-o", help="The folder to write into.")]
ModelFile = Annotated[
    Path | None,
    typer.Option("--model", "-m", help="A model file, or 'fast'. Default: the bundled model."),
]
DataFolders = Annotated[
    list[Path], typer.Argument(metavar="DATA...", help="Folders of photos with their labels.")
]
ClassFlags = Annotated[
    list[str] | None,
    typer.Option(
        "--class",
        metavar="NAME=CLASS",
        help="Read the label NAME as crop, grass, broadleaf, weed, soil or ignore.",
    ),
]


CropOption = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        help="The crop's name, such as maize, soy, beet or potato. Give rows for any other crop in "
        "rows, and none for a fallow. With a model that you taught, maize stands for its crop.",
    ),
]
Sensitivity = Annotated[
    float,
    typer.Option(
        help="From 0 to 1. A plant is a weed if its probability of being the crop is lower. "
        "A higher value misses fewer weeds, and calls more of the crop a weed."
    ),
]
Device = Annotated[str, typer.Option(help="Where the model runs: auto, cpu, cuda or coreml.")]
Threads = Annotated[
    int | None, typer.Option(min=1, help="How many CPU threads to use. Default: one for each core.")
]


def complain(message: str) -> None:
    """Print an error on standard error, without wrapping it."""
    err.print(f"error: {message}", style="red", soft_wrap=True)


def tell_of_earlier(moved_to: Path | None, console: Console = out) -> None:
    """Say where an earlier run's results went, if they were moved."""
    if moved_to is not None:
        console.print(f"The earlier results were moved to {moved_to}.", soft_wrap=True)


@contextmanager
def progress_display() -> Iterator[Progress]:
    """A progress callback: a bar on a terminal, and a line per tenth of the work in a log."""
    bar = rich.progress.Progress(
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.MofNCompleteColumn(),
        rich.progress.TimeRemainingColumn(),
        console=err,
        transient=True,
        redirect_stdout=False,
        disable=not err.is_terminal,
    )
    task = bar.add_task("", total=None)
    shown = ("", -1)

    def show(stage: str, done: int, total: int) -> None:
        nonlocal shown
        if stage != shown[0]:
            bar.reset(task)
        bar.update(task, description=stage, completed=done, total=total or None)
        step = (stage, 10 * done // total if total else done // 100)
        if step != shown and not err.is_terminal:
            err.print(f"{stage}: {done}/{total or '?'}", soft_wrap=True)
        shown = step

    with bar:
        yield show
