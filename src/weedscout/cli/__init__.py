"""The command line: argument parsing and printing around library calls."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

from weedscout.cli import (
    cutouts,
    demo,
    detect,
    evaluate,
    prescribe,
    quadrat,
    report,
    serve,
    study,
    train,
)
from weedscout.cli.common import complain
from weedscout.cli.wildcards import with_paths_expanded
from weedscout.core.version import VERSION
from weedscout.errors import WeedscoutError
from weedscout.notices import COMMAND

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    demo.demo,
    detect.detect,
    prescribe.prescribe,
    report.report,
    serve.serve,
    quadrat.quadrat,
    train.train,
    evaluate.evaluate,
    cutouts.cutouts,
    study.study,
):
    app.command()(with_paths_expanded(command))


def _print_version(asked: bool) -> None:
    if asked:
        print(f"weedscout {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find crop, grass weeds and broadleaf weeds in field photos, and make spray maps."""


def main(arguments: list[str] | None = None) -> None:
    """Run the command, turning errors that the user can put right into one line."""
    # Or Python spends over a tenth of a second, as it ends, on collecting the libraries' objects.
    atexit.register(gc.freeze)
    # A redirected stream has the system's code page, which may lack a letter of a file's name.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="weedscout", windows_expand_args=False)
    except WeedscoutError as error:
        complain(COMMAND.of(error.notice))
        sys.exit(1)
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        sys.exit(1)
