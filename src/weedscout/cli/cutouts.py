"""weedscout cutouts"""

from pathlib import Path
from typing import Annotated

import typer

from weedscout.cli.common import Device, Output, Threads, complain, out, progress_display
from weedscout.cli.flags import flag_groups
from weedscout.cli.region_options import RuleFlags
from weedscout.load import load_model


@flag_groups
def cutouts(
    inputs: Annotated[list[Path], typer.Argument(metavar="INPUT...", help="Photos and folders.")],
    output: Output,
    model: Annotated[
        Path | None,
        typer.Option("--model", "-m", help="Sort the pictures into classes with this model."),
    ] = None,
    presort: Annotated[
        bool, typer.Option("--presort", help="Sort them with the bundled maize model.")
    ] = False,
    steps: Annotated[
        Path | None, typer.Option(help="A folder for pictures of every step of the rule.")
    ] = None,
    device: Device = "auto",
    threads: Threads = None,
    *,
    flags: RuleFlags,
) -> None:
    """Cut out each patch of vegetation, to make a training set for the papers' methods."""
    from weedscout.cutouts import TABLE, default_finder, write_cutouts

    sorter = load_model(model, device=device, threads=threads) if model or presort else None
    finder = flags.finder(default_finder(sorter))
    with progress_display() as show:
        summary = write_cutouts(
            inputs, output, model=sorter, finder=finder, steps=steps, progress=show
        )
    for message in summary.errors:
        complain(message)
    folders = ", ".join(f"{count} {name}" for name, count in sorted(summary.counts.items()))
    out.print(f"Cut-outs: {folders or 'none'}. Table: {output / TABLE}", soft_wrap=True)
    if summary.errors:
        raise typer.Exit(1)
