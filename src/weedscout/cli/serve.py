"""weedscout serve: the web page."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from weedscout.aerial.placing import Placing
from weedscout.aerial.resolution import ResolutionLimit
from weedscout.cli.common import Device, ModelFile, Threads, out
from weedscout.cli.placing import (
    SMALLEST_WEED,
    FocalLength,
    Heading,
    Height,
    Pitch,
    TakeOff,
    placing_from,
)
from weedscout.errors import require_extra


def serve(
    folder: Annotated[
        Path, typer.Argument(metavar="[PROJECT]", help="The project's folder, made if it is new.")
    ] = Path("weedscout-project"),
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port to listen on, or 0 for any free one.")
    ] = 8765,
    host: Annotated[
        str, typer.Option(help="Give 0.0.0.0 to reach the page from a phone or another computer.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None,
        typer.Option(
            envvar="WEEDSCOUT_TOKEN",
            help="The secret that every request must carry. Default: a random one.",
        ),
    ] = None,
    model: ModelFile = None,
    browser: Annotated[bool, typer.Option(help="Open the page, when run in a terminal.")] = True,
    device: Device = "auto",
    threads: Threads = None,
    smallest_weed: Annotated[float | None, SMALLEST_WEED] = None,
    height: Height = None,
    take_off: TakeOff = None,
    heading: Heading = None,
    pitch: Pitch = None,
    focal_length: FocalLength = None,
) -> None:
    """Open a web page to look at results, correct them and teach the model a field."""
    require_extra("web", "fastapi", "uvicorn", "psutil", "onnx")
    from weedscout.project import Project
    from weedscout.web.server import Server
    from weedscout.web.tokens import require_token

    if token is not None:
        require_token(token)
    with Server(host, port) as server, suppress(KeyboardInterrupt):
        project = Project(folder, model=model, device=device, threads=threads)
        if smallest_weed is not None:
            project.photos.limit = ResolutionLimit(smallest_weed)
        if (placing := placing_from(height, heading, pitch, focal_length, take_off)) != Placing():
            project.photos.place(placing)
        token = token or server.token_for(project)
        out.print(f"Project: {project.folder}", soft_wrap=True)
        for link in server.links(token):
            out.print(f"Open {link}", soft_wrap=True)
        if not server.is_local:
            out.print("Whoever has this link can change the project. Traffic is not encrypted.")
        out.print("Press Ctrl-C to stop. Your work is saved as you go.")
        if browser and out.is_terminal:
            typer.launch(server.first_visit)
        server.run(project, token)
