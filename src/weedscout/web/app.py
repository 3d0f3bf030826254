"""The web application for one project."""

import mimetypes
import sqlite3
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

from weedscout.core.version import VERSION
from weedscout.errors import WeedscoutError
from weedscout.notices import Notice
from weedscout.project import Project
from weedscout.project.activity import StoppedError
from weedscout.project.background import Background
from weedscout.project.store import ChangedError, NotFoundError, TooLargeError
from weedscout.web.guard import Guard
from weedscout.web.routes import (
    downloads,
    maps,
    photos,
    plants,
    reports,
    require_own_project,
    species,
)
from weedscout.web.routes import project as project_routes
from weedscout.web.schemas import Problem
from weedscout.web.wording import control, told

_STATUSES: dict[type[Exception], int] = {
    NotFoundError: 404,
    ChangedError: 409,
    TooLargeError: 413,
    WeedscoutError: 422,
    RequestValidationError: 422,
    ClientDisconnect: 400,
    StoppedError: 503,
    OSError: 500,
    sqlite3.Error: 500,
}
_UPLOADS = (
    "/api/photos",
    "/api/detect",
    "/api/sidecars",
    "/api/map/boundary",
    "/api/map/fields",
    "/api/map/watercourses",
    "/api/plots",
    "/api/counts",
)

# Some Windows registries call scripts plain text, and browsers then refuse to run them.
mimetypes.add_type("text/javascript", ".js")


def create_app(
    project: Project, *, token: str | None = None, names: Collection[str] = (), ticket: str = ""
) -> FastAPI:
    """The page and the API. `Guard` says what the keywords mean."""
    background = Background(project)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with background:
            yield

    app = FastAPI(
        title="weedscout",
        version=VERSION,
        openapi_url="/api/openapi.json",
        docs_url=None,  # FastAPI's own documentation pages load their scripts from the internet
        redoc_url=None,
        lifespan=lifespan,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        responses={422: {"model": Problem}, "4XX": {"model": Problem}},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.project = project
    app.state.background = background
    for routes in (project_routes, photos, plants, species, maps, reports, downloads):
        app.include_router(
            routes.router, prefix="/api", dependencies=[Depends(require_own_project)]
        )
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    for kind in _STATUSES:
        app.add_exception_handler(kind, _explain)
    app.add_middleware(Guard, token=token, names=names, ticket=ticket, uploads=_UPLOADS)
    return app


async def _explain(_: Request, error: Exception) -> JSONResponse:
    status = next(code for kind, code in _STATUSES.items() if isinstance(error, kind))
    return JSONResponse(told([_notice_of(error)], "detail"), status)


def _notice_of(error: Exception) -> Notice:
    if isinstance(error, WeedscoutError):
        return error.notice
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        # The place of an error in a union ends with the type that was tried.
        names = [each for each in map(str, first["loc"][1:]) if each.isidentifier()]
        names = [each for each in names if each not in ("float", "str")]
        subject, why = control(names[-1]) if names else "The request", first["msg"]
        why = why.replace("Input should", "it should", 1)
        return Notice("invalid", "{subject} is not valid: {why}", subject=subject, why=why)
    message = getattr(error, "strerror", None) or str(error)
    return Notice(type(error).__name__, "{message}", message=message)
