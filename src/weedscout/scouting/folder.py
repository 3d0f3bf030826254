"""Reading the findings in a folder that `detect` wrote."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from weedscout.batch.folder import SUMMARY_FILE
from weedscout.batch.record import RECORD_FILE, read_record
from weedscout.core.plants import Plants
from weedscout.geo import SURVEY_FILE, require_geo
from weedscout.geo.surveyed_image import Footprint
from weedscout.notices import Notice
from weedscout.scouting.findings import Findings, Lines, ReportError, ScoutedImage, with_mats
from weedscout.scouting.migration import findings_in_tables
from weedscout.storage import is_unfinished

OLD_SURVEY = Notice(
    "old_survey",
    "it holds the placed images of release 0.1.0, without their dates, rows or close-ups",
    "run detect again for those",
)


def read_findings(folder: str | Path) -> Findings:
    """The results of `detect`, with any changes that were made to its survey in a GIS."""
    folder = Path(folder)
    if is_unfinished(folder):
        raise ReportError(
            f"{folder}: the run of detect there is unfinished; "
            "wait for it, or run the same command again to resume it"
        )
    if not any((folder / name).is_file() for name in (RECORD_FILE, SUMMARY_FILE)):
        raise ReportError(f"{folder}: neither a folder that weedscout detect wrote, nor a project")
    surveyed = []
    if (folder / SURVEY_FILE).is_file():
        require_geo()
        from weedscout.geo.geopackage import read_images

        surveyed = read_images(folder)
    if (folder / RECORD_FILE).is_file():
        findings = Findings.of(read_record(folder, {each.name for each, _ in surveyed}))
    else:
        findings = findings_in_tables(folder)
    images = _as_surveyed(folder, findings, surveyed) if surveyed else findings.images
    return replace(findings, images=images, source=folder.resolve().name)


def _as_surveyed(
    folder: Path, findings: Findings, surveyed: list[tuple[Footprint, list[Plants]]]
) -> list[ScoutedImage]:
    """The images, of which those in the survey have its ground, plants and rows."""
    from weedscout.geo.geopackage import read_lines

    images = {each.name.strip(): each for each in findings.images}
    lines = defaultdict(list)
    for layer in read_lines(folder):
        lines[layer.image, layer.layer].append(Lines.of(layer.columns, layer.shapes))
    if [each.name for each, _ in surveyed] == [SURVEY_FILE] and SURVEY_FILE not in images:
        # Release 0.1.0 recorded only the ground of all its images together.
        images[SURVEY_FILE] = ScoutedImage(SURVEY_FILE, notices=[OLD_SURVEY], size=(1, 1))
    for each, batches in surveyed:
        if image := images.get(each.name.strip()):
            rows, gaps = (
                Lines.join([Lines.of({}), *lines[each.name, layer], *lines["", layer]])
                for layer in ("rows", "gaps")
            )
            batches = with_mats(batches, image.size, image.area_m2)
            images[each.name.strip()] = replace(
                image, batches=batches, rows=rows, gaps=gaps, footprint=each
            )
    return list(images.values())
