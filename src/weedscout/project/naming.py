"""Groups of look-alike weeds, and giving plants the name of a species."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from weedscout.classes import CODES, CROP, SOIL
from weedscout.classify.look_alikes import group_look_alikes
from weedscout.classify.species import LONGEST_NAME
from weedscout.labels.names import class_of, name_key, species_in
from weedscout.notices import Notice
from weedscout.project.editing import Marked, Pick
from weedscout.project.project import Project
from weedscout.project.specimens import Specimen
from weedscout.project.store import ProjectError
from weedscout.project.summary import Summary
from weedscout.species import Kind

MOST_GROUPS = 16
MOST_SHOWN = 24
"""A group holds no more plants than one can check at a glance."""
_USUAL_GROUP = 10
_CONTROLS = ("Cc", "Cs")

Picks = Mapping[int, Sequence[Pick]]
"""By the id of their photo."""


class SpeciesCount(NamedTuple):
    name: str
    code: int
    plants: int
    named: int
    """Of them, by the user."""


def look_alike_groups(project: Project) -> list[list[Specimen]]:
    """Of the weeds without a species: the largest group first, and in each the most typical."""
    if not (sample := project.specimens.unnamed(_usable(project))):
        return []
    embedding = np.stack([each.embedding for each in sample])
    count = min(MOST_GROUPS, -(-len(sample) // _USUAL_GROUP) + 1)
    group, groups = group_look_alikes(embedding, count)[0], []
    for members in (np.flatnonzero(group == each) for each in range(group.max() + 1)):
        typical = np.argsort(-embedding[members] @ embedding[members].mean(axis=0), kind="stable")
        groups.append([sample[each] for each in members[typical[:MOST_SHOWN]]])
    return groups


def group_of(project: Project, species: str) -> list[Specimen]:
    """The sampled plants that have a species; those that the user named come first."""
    sample = project.specimens.to_learn_from(_usable(project))
    return sorted((e for e in sample if e.species == species), key=lambda each: not each.said)


def species_counts(project: Project) -> list[SpeciesCount]:
    """Over the pictures that count, as their summaries stand. The commonest comes first."""
    summaries, codes = _usable(project), _known(project)
    plants = sum((Counter(each.species) for each in summaries), Counter[str]())
    named = sum((Counter(each.named) for each in summaries), Counter[str]())
    return [
        SpeciesCount(name, codes[name], count, named[name])
        for name, count in plants.most_common()
        if name in codes
    ]


def kind_of(project: Project, typed: str) -> tuple[str, int | None]:
    """The species that a name stands for, as the project spells it, and its class if that is known.

    A word such as "grass" or "soil" gives only a class.
    """
    name = " ".join(typed.split())
    if len(name) > LONGEST_NAME or any(unicodedata.category(each) in _CONTROLS for each in name):
        text = "A name has at most {most} characters, and no control characters."
        raise ProjectError(Notice("bad_species", text, most=LONGEST_NAME))
    species = species_in(name)
    for known, code in _known(project).items():
        if name_key(known) == name_key(species):
            return known, code
    return species, class_of(name, project.results.sowing.crop)


def name_plants(
    project: Project,
    typed: str,
    picks: Picks,
    code: int | None = None,
    taken_out: Picks | None = None,
) -> tuple[Kind, dict[int, Marked]]:
    """Name plants, in a step on each of their photos. A `code` overrules the name's own class."""
    (species, known), taken_out = kind_of(project, typed), taken_out or {}
    code = known if code is None else code
    if code is None and any(picks.values()):
        text = (
            "Choose whether “{name}” is a grass or a broadleaf weed." if species else "Type a name."
        )
        raise ProjectError(Notice("class_needed" if species else "name_needed", text, name=species))
    kind = Kind("" if code == SOIL else species, CROP if code is None else code)
    for photo in (photos := sorted({*picks, *taken_out})):
        project.photos.get(photo)  # one that has gone must leave no half of the group named
    return kind, {
        photo: project.edit.name(
            photo, picks.get(photo, ()), *kind, taken_out=taken_out.get(photo, ())
        )
        for photo in photos
    }


def _known(project: Project) -> dict[str, int]:
    """The species of the model in use and of the user, with their classes."""
    species = project.models.load(project.models.active).classifier.species
    taught = {each.name: CODES[each.plant_class] for each in species.taught} if species else {}
    return {name: code for name, code in (taught | project.history.species()).items() if name}


def _usable(project: Project) -> list[Summary]:
    return [each for each in project.summaries.all() if each.counted and each.usable]
