"""Groups of look-alike weeds, naming plants, and the counts by species."""

import base64
from collections import defaultdict
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from weedscout.classes import CODES, NAMES
from weedscout.project import Pick, exports, naming
from weedscout.project.specimens import Specimen
from weedscout.web.routes import TheProject
from weedscout.web.routes.downloads import download
from weedscout.web.schemas import ClassName, Notices, PickedPlant, Request
from weedscout.web.wording import as_notes

router = APIRouter(tags=["species"])

Typed = Annotated[str, Query(max_length=1000)]


class PlantInPhoto(PickedPlant):
    photo: int = Field(ge=1, lt=2**53)


class Naming(Request):
    name: str = Field(max_length=1000, description="Your own, a Latin name or an EPPO code.")
    class_name: ClassName | None = Field(None, alias="class", description="By default, the name's.")
    plants: list[PlantInPhoto] = Field([], max_length=50_000)
    taken_out: list[PlantInPhoto] = Field(
        [], max_length=50_000, description="These get no species."
    )


class Kind(BaseModel):
    name: str = Field(description="As the project spells it; empty for a word such as `grass`.")
    class_name: ClassName | None = Field(alias="class")


class Step(BaseModel):
    photo: int
    step: int


class Named(Kind):
    steps: list[Step] = Field(description="Delete each to undo it.")
    plants: int = Field(description="Those that had changed meanwhile are not among them.")


class SpeciesCount(Kind):
    plants: int
    named: int = Field(description="Of them, by the user.")


class GroupedPlant(PlantInPhoto):
    picture: str = Field(description="A JPEG, as a data URL.")


class Groups(BaseModel):
    groups: list[list[GroupedPlant]]
    notes: list[str]
    notices: Notices


@router.get("/species", response_model=list[SpeciesCount])
def species(project: TheProject) -> list[dict[str, Any]]:
    """The counts by species, the commonest first. They are final once every photo is `fresh`."""
    counts = naming.species_counts(project)
    return [each._asdict() | {"class": NAMES[each.code]} for each in counts]


@router.get("/species/kind", response_model=Kind)
def kind(name: Typed, project: TheProject) -> dict[str, Any]:
    """What a name would stand for. It changes nothing."""
    species, code = naming.kind_of(project, name)
    return {"name": species, "class": None if code is None else NAMES[code]}


@router.get("/species/groups", response_model=Groups)
def groups(project: TheProject, species: Typed = "") -> dict[str, Any]:
    """Groups of the weeds without a species, or the one group of a `species`.

    The first call may download an encoder. Its progress is that of id 0 in the status.
    """
    found = [naming.group_of(project, species)] if species else naming.look_alike_groups(project)
    notices = project.specimens.encoder.notices if found else ()
    return {"groups": [list(map(_shown, each)) for each in found if each], **as_notes(notices)}


@router.post("/species/names", response_model=Named)
def name(given: Naming, project: TheProject) -> dict[str, Any]:
    """Give plants a species, which their look-alikes then get too."""
    picks, others = _by_photo(given.plants), _by_photo(given.taken_out)
    code = CODES[given.class_name] if given.class_name else None
    kind, marked = naming.name_plants(project, given.name, picks, code, others)
    return {
        "name": kind.name,
        "class": NAMES[kind.code] if picks else None,
        "steps": [{"photo": n, "step": each.step} for n, each in marked.items() if each.step],
        "plants": len(given.plants) - sum(len(each.passed_over) for each in marked.values()),
    }


@router.get("/downloads/species.onnx", response_class=FileResponse)
def species_model(project: TheProject) -> FileResponse:
    """The model in use, with the species that were named here."""
    return download(project, "species.onnx", partial(exports.write_species_model, project))


def _by_photo(plants: list[PlantInPhoto]) -> dict[int, list[Pick]]:
    picks = defaultdict(list)
    for each in plants:
        picks[each.photo].append(Pick(each.x, each.y, each.area_px))
    return dict(picks)


def _shown(plant: Specimen) -> dict[str, Any]:
    picture = f"data:image/jpeg;base64,{base64.b64encode(plant.jpeg).decode()}"
    return vars(plant.pick) | {"photo": plant.photo, "picture": picture}
