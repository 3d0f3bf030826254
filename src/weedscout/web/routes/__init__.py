"""The API's routes, and what they share."""

from collections.abc import AsyncIterator, Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import anyio
import fastapi
from fastapi import Depends, Header, HTTPException, Request

from weedscout.project import Project
from weedscout.project.background import Background
from weedscout.project.intake import drafted
from weedscout.project.names import safe_file_name
from weedscout.project.photos import check_size

RAW_FILE: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}
"""The OpenAPI description of a body that is one file, as it is."""
STEM = "^[0-9a-f]{16,32}$"


async def _project(request: Request) -> Project:
    return request.app.state.project


async def _background(request: Request) -> Background:
    return request.app.state.background


TheProject = Annotated[Project, Depends(_project)]
TheBackground = Annotated[Background, Depends(_background)]
Id = Annotated[int, fastapi.Path(ge=1, lt=2**53)]
Sidecars = Annotated[
    str | None,
    fastapi.Query(pattern=STEM, description="The `group` under which its sidecar files were sent."),
]


async def require_own_project(
    project: TheProject,
    weedscout_project: Annotated[
        str | None, Header(description="The `identity` of the project that the caller means.")
    ] = None,
) -> None:
    """Refuse a tab that was left open on another project: its ids would hit other photos."""
    if weedscout_project not in (None, project.store.identity):
        raise HTTPException(412, "This server now has another project. Reload the page.")


async def receive_file(request: Request, path: Path, check_size: Callable[[int], None]) -> None:
    """Stream a request's body to disk, stopping as soon as it is known to be too large."""
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise HTTPException(
            422, "Send the file itself as the body: curl --data-binary @FILE, not -F."
        )
    check_size(int(request.headers.get("content-length", 0)))
    received = 0
    async with await anyio.open_file(path, "wb") as file:
        async for chunk in request.stream():
            received += len(chunk)
            check_size(received)
            await file.write(chunk)


async def _sent_file(
    request: Request, project: TheProject, name: str, sidecars: Sidecars = None
) -> AsyncIterator[Path]:
    suffix = Path(safe_file_name(f"file{name}")).suffix.lower()
    with drafted(project.store.scratch(), suffix, sidecars) as path:
        await receive_file(request, path, partial(check_size, "file"))
        yield path


SentFile = Annotated[Path, Depends(_sent_file)]
"""The body as a file with the suffix of `name`, for as long as the request lasts."""
