"""The weed map and the prescription. The libraries for maps are loaded only when asked for."""

from functools import partial
from importlib import import_module
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Query, Request, Response
from fastapi.responses import FileResponse

from weedscout.geo import require_geo
from weedscout.project import map_history
from weedscout.project.names import plain_name
from weedscout.project.spray_settings import SprayChoices, SpraySettings, spray_settings
from weedscout.web import map_schemas as schemas
from weedscout.web.routes import RAW_FILE, SentFile, TheProject
from weedscout.web.routes.downloads import download
from weedscout.web.routes.photos import Jpeg, picture
from weedscout.web.wording import PAGE, as_notes


def _load_map_libraries() -> None:
    require_geo()
    import_module("weedscout.project.weed_map")


router = APIRouter(tags=["maps"], dependencies=[Depends(_load_map_libraries)])


def _settings(
    request: Request, project: TheProject, given: Annotated[SprayChoices, Query()]
) -> SpraySettings:
    """The project's, but for those in the query, which are not stored."""
    changes = given.model_dump(include=set(request.query_params))
    return spray_settings(project.store).changed(**changes)


Settings = Annotated[SpraySettings, Depends(_settings)]
TileIndex = Annotated[int, Path(ge=0, lt=2**28)]


@router.get("/map", response_model=schemas.FieldMap)
def field_map(project: TheProject) -> dict[str, Any]:
    """The surveyed ground of the chosen flights, and the shapes that were drawn on it."""
    from weedscout.project.weed_map import field_map

    return field_map(project, spray_settings(project.store).flights)


@router.get("/map/weeds", response_model=schemas.WeedMap)
def weed_map(
    project: TheProject,
    name: Annotated[str, Query(alias="map", description="As in /map/spray.")] = "all",
    bounds: Annotated[
        list[float] | None,
        Query(min_length=4, max_length=4, description="The west, south, east and north."),
    ] = None,
) -> dict[str, Any]:
    """The weeds of one map."""
    from weedscout.project.weed_map import weed_map

    return weed_map(project, name, bounds or ())


@router.get("/map/imagery/{zoom}/{column}/{row}", response_class=Jpeg)
def imagery(
    project: TheProject,
    zoom: Annotated[int, Path(ge=0, le=28)],
    column: TileIndex,
    row: TileIndex,
    v: Annotated[str, Query(description="The `imagery` of /map, for caching.")] = "",
) -> Response:
    """A Web Mercator tile of 512 pixels, with the pictures of the chosen flights."""
    from weedscout.project.imagery import imagery_tile

    flights = spray_settings(project.store).flights
    return picture(imagery_tile(project, zoom, column, row, flights, v), v)


@router.get("/map/spot", response_model=schemas.Spot)
def spot(
    project: TheProject,
    longitude: Annotated[float, Query(ge=-180, le=180)],
    latitude: Annotated[float, Query(ge=-90, le=90)],
) -> dict[str, int]:
    """Where a picture shows a place on the map."""
    from weedscout.project.weed_map import spot_at

    return spot_at(project, longitude, latitude, spray_settings(project.store).flights)


@router.get("/map/spray", response_model=schemas.SprayMaps)
def spray_maps(project: TheProject, settings: Settings) -> dict[str, Any]:
    """The zones that would be sprayed, and what that takes. Defaults are the project's settings."""
    from weedscout.project import spraying

    made = spraying.spray_maps(project, settings)
    return made | as_notes(made["notices"])


@router.post("/map/fields", response_model=list[schemas.DrawnField], openapi_extra=RAW_FILE)
def fields(project: TheProject, name: str, path: SentFile) -> list[dict[str, Any]]:
    """The shapes in a boundary file, to choose from. The file is not kept."""
    from weedscout.project import boundary

    return boundary.fields_in(project, path, plain_name(name))


@router.put("/map/boundary", status_code=204, openapi_extra=RAW_FILE)
def set_boundary(
    project: TheProject,
    name: str,
    path: SentFile,
    field: Annotated[tuple[str, ...], Query()] = (),
) -> None:
    """Set the field's boundary, from GeoJSON, KML, KMZ, GeoPackage, ISOXML or a shapefile.

    Each `field` names one field of a file that has several.
    """
    from weedscout.project import boundary

    boundary.set_boundary(project, path, list(filter(None, field)), plain_name(name))


@router.delete("/map/boundary", status_code=204)
def remove_boundary(project: TheProject) -> None:
    """Do without a boundary: the field is then the surveyed ground."""
    from weedscout.project import boundary

    boundary.remove_boundary(project)


@router.post("/map/shapes", status_code=204)
def add_shape(project: TheProject, shape: schemas.NewShape) -> None:
    """Draw a shape. A boundary or a guidance line replaces the earlier one."""
    from weedscout.project import map_shapes

    map_shapes.add_shape(project, shape.kind, shape.geometry)


@router.put("/map/shapes/{shape}", status_code=204)
def reshape(project: TheProject, shape: str, geometry: schemas.Geometry) -> None:
    """Give the shape with some `id` another GeoJSON geometry."""
    from weedscout.project import map_shapes

    map_shapes.reshape(project, shape, geometry)


@router.delete("/map/shapes/{shape}", status_code=204)
def remove_shapes(project: TheProject, shape: str) -> None:
    """Remove the shape with some `id`, or all of a `kind`."""
    from weedscout.project import map_shapes

    map_shapes.remove_shapes(project, shape)


@router.put("/map/watercourses", status_code=204, openapi_extra=RAW_FILE)
def add_watercourses(project: TheProject, name: str, path: SentFile) -> None:
    """Add the lines and polygons of a file, in any format that a boundary may have."""
    from weedscout.project import map_shapes

    map_shapes.add_watercourses(project, path, plain_name(name))


@router.post("/map/undo", status_code=204)
def undo_on_map(project: TheProject) -> None:
    """Take back the last change to the boundary or to another shape."""
    map_history.step(project.store, "undo")


@router.post("/map/redo", status_code=204)
def redo_on_map(project: TheProject) -> None:
    """Make the change again that was taken back last."""
    map_history.step(project.store, "redo")


@router.get("/downloads/prescription.zip", response_class=FileResponse)
def prescription_zip(project: TheProject, settings: Settings) -> FileResponse:
    """Shapefiles, ISOXML, GeoJSON and the report. Defaults are the project's settings."""
    from weedscout.project import spraying

    write = partial(spraying.write_prescription_zip, project, settings=settings, wording=PAGE)
    return download(project, "prescription.zip", write)
