"""weedscout demo"""

from pathlib import Path
from typing import Annotated

import typer

from weedscout.cli.common import Output, out
from weedscout.cli.results import print_report
from weedscout.errors import require_report


def demo(
    output: Output = Path("weedscout-demo"),
    trial: Annotated[
        bool, typer.Option("--trial", help="Draw the photos and the plot list of a trial instead.")
    ] = False,
    mosaic: Annotated[
        bool, typer.Option("--mosaic", help="Draw an orthomosaic and its boundary instead.")
    ] = False,
) -> None:
    """Draw a synthetic field, and run the bundled model on it."""
    from weedscout.batch.demo import PHOTO_NAME, draw_mosaic, run_demo

    if mosaic:
        out.print("Drew {} and {}.".format(*draw_mosaic(output)), soft_wrap=True)
    if trial:
        require_report()
        from weedscout.scouting.example import draw_trial

        draw_trial(output)
        out.print(f"Drew {output / 'photos'} and {output / 'layout.csv'}.", soft_wrap=True)
    if mosaic or trial:
        return
    print_report(run_demo(output), output, out)
    for line in (
        f"Open {output / 'overlays' / PHOTO_NAME} to see the plants.",
        "This field is synthetic: it shows what you get, not how accurate the model is.",
        "For your own photos: weedscout detect PHOTOS -o out",
    ):
        out.print(line, soft_wrap=True)
