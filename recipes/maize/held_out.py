"""The photos that are never trained on: some to steer by, and others to report on."""

from dataclasses import replace
from pathlib import Path

from recipes.maize.folders import FOLDERS
from recipes.maize.verdicts import apply_verdicts, read_verdicts
from weedscout.classes import CROP, WEED
from weedscout.labels import Sample, read_dataset

MM_PER_PX = {"us-plots": 3.3, "us-notill": 7.0}


def held_out_photos(data: Path, name: str) -> list[Sample]:
    """A training folder's held-out photos, with cleaned and typed masks."""
    folder, verdicts, samples = FOLDERS[name], read_verdicts(), []
    for sample in folder.samples(data):
        if folder.holds_out(sample):
            _, mask = folder.read(sample)
            apply_verdicts(mask, verdicts[name, sample.photo.name], mats=folder.mats)
            outlined = replace(sample, drawn_as="outlines", labelled=(CROP, WEED), plants=None)
            samples.append(replace(outlined, mask=mask.copy))
    return samples


def half_of(data: Path, name: str, *, reported: bool) -> list[Sample]:
    """By name, the first, third and so on of an unlicensed set steer; the others are reported."""
    samples = sorted(read_dataset(data / "maize" / name).samples, key=lambda each: each.photo.name)
    return samples[reported::2]
