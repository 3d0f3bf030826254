"""`weedscout quadrat`."""

from pathlib import Path
from typing import Annotated

import typer

from weedscout.aerial.quadrat import Quadrat
from weedscout.aerial.quadrat_sheet import write_sheet
from weedscout.cli.common import out
from weedscout.errors import OutputError


def quadrat(
    width: Annotated[float, typer.Argument(help="The inside of the frame, in metres.")] = 0.5,
    length: Annotated[float | None, typer.Argument(help="Its other side, if not square.")] = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="The PDF to write.")] = Path(
        "quadrat.pdf"
    ),
) -> None:
    """Make a sheet of markers for a quadrat's corners, which give its photos their scale."""
    if output.suffix.lower() != ".pdf":
        raise OutputError(f"{output}: the sheet is a PDF, so its name must end in .pdf")
    write_sheet(output, Quadrat.of(width, length))
    out.print(f"Wrote {output}. Print it at actual size.", soft_wrap=True)
