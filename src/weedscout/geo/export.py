"""Writing a prescription's folder."""

import json
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import shapely

from weedscout.geo.isoxml import task_grids, write_taskdata
from weedscout.geo.notes import sentences
from weedscout.geo.options import require_isoxml_version
from weedscout.geo.order_report import hectares_by_format
from weedscout.geo.plots import Painter
from weedscout.geo.prescription import Prescription
from weedscout.geo.report import write_spray_report
from weedscout.geo.stick import notices_for, write_shapefile, write_stick
from weedscout.geo.terminals import Terminal
from weedscout.notices import COMMAND, Wording
from weedscout.storage import OutputFolder
from weedscout.storage.cache import digest_of, fingerprint

FORMAT_VERSION = 1
SUMMARY_FILE = "summary.json"


def prescription_folder(root: Path) -> OutputFolder:
    """A folder for maps, locked against other runs until its `with` block ends."""
    try:
        summary = root / SUMMARY_FILE
        known = {**json.loads(summary.read_bytes())["files"], SUMMARY_FILE: digest_of(summary)}
    except (OSError, ValueError, KeyError, TypeError):
        known = None
    return OutputFolder(root, "prescribe", planned=[SUMMARY_FILE, "report.html"], known=known)


def write_prescription(
    prescription: Prescription,
    folder: Path | OutputFolder,
    isoxml_version: int = 4,
    terminal: str | None = None,
    *,
    wording: Wording = COMMAND,
    painter: Painter | None = None,
) -> dict[str, Any]:
    """Write the maps in every format, with the report. Returns what summary.json holds.

    An earlier prescription for the same field is replaced, and one for another is moved aside.
    With a `terminal`, the folder `stick` holds the maps as that one wants them.
    The report is for whoever sprays, so its notes lack the remedies that summary.json has.
    Its maps lie over the imagery that a `painter` gives.
    """
    require_isoxml_version(isoxml_version)
    layout = None if terminal is None else Terminal.named(terminal)
    with prescription_folder(folder) if isinstance(folder, Path) else nullcontext(folder) as maps:
        draft = maps.drafts
        bounds = shapely.total_bounds([prescription.field, prescription.buffer, prescription.never])
        maps.sources.add(fingerprint(bounds.round(5).tolist()))
        summary = _write_all(prescription, draft, isoxml_version, layout, wording, painter)
        files = sorted(path for path in draft.rglob("*") if path.is_file())
        digests = {file.relative_to(draft).as_posix(): digest_of(file) for file in files}
        record = {"format_version": FORMAT_VERSION, **summary, "files": digests}
        (draft / SUMMARY_FILE).write_text(json.dumps(record, indent=2))
    return record


def _write_all(
    prescription: Prescription,
    folder: Path,
    isoxml_version: int,
    terminal: Terminal | None,
    wording: Wording,
    painter: Painter | None,
) -> dict[str, Any]:
    for part in ("shapefile", "geojson", "TASKDATA"):
        (folder / part).mkdir()
    summary, grids = prescription.summary(), task_grids(prescription)
    for name, each in prescription.maps.items():
        short = prescription.file_names[name]
        write_shapefile(
            folder / "shapefile" / f"{short}.shp", each.zones.polygons, "rate", each.rates
        )
        geojson = json.dumps(each.geojson(), separators=(",", ":"))
        (folder / "geojson" / f"{short}.geojson").write_text(geojson)
        litres = grids.hectares(name) * prescription.options.l_ha
        summary["maps"][name]["isoxml_litres"] = round(litres, 3)
    for name, zones in vars(prescription.drawn).items():
        if not zones.is_empty:
            (folder / "drawn").mkdir(exist_ok=True)
            (folder / "drawn" / f"{name}-spray.geojson").write_text(shapely.to_geojson(zones))
    order, field_ha = prescription.order, prescription.maps["all"].field_ha
    summary |= {"grower": order.grower, "farm": order.farm, "currency": order.currency or None}
    summary["plans"] = {
        name.lower(): order.summary(hectares, field_ha, prescription.options)
        for name, hectares in hectares_by_format(prescription, grids).items()
    }
    write_taskdata(folder / "TASKDATA", prescription, grids, isoxml_version)
    notices = notices_for(terminal, prescription, grids)
    if terminal:
        write_stick(folder, terminal, prescription, grids)
    write_spray_report(
        folder / "report.html",
        prescription,
        grids,
        notices,
        replace(wording, has_remedies=False),
        terminal,
        painter,
    )
    return summary | {"notes": sentences(notices, wording)}
