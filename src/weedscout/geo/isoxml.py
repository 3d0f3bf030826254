"""ISO 11783-10 task data: a task with a type-2 grid for each map."""

import math
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import numpy as np
import shapely

from weedscout.core.version import VERSION
from weedscout.geo.cells import HAIR_M, CellGrid, Cells, in_degrees, in_metres, offset
from weedscout.geo.polygons import polygons_of
from weedscout.geo.prescription import Prescription
from weedscout.geo.tangent_plane import metres_per_degree
from weedscout.geo.units import M2_PER_HA
from weedscout.geo.zones import PRECISION, cell_polygons

VOLUME_PER_AREA = "0001"
"""The data dictionary's setpoint in 0.01 mm³/m²."""
UNITS_PER_L_HA = 10_000
VOLUME, MASS = "0048", "004B"
"""Its setpoint contents, in millilitres and in grams."""
MIXTURE = "2"
RECIPE_HA = 100
"""A recipe is in whole numbers, and some doses are a few grams a hectare."""
LONGEST_NAME = 32
ZERO_ZONE, GRID_ZONE = "0", "1"
FINEST_M, COARSEST_M = 0.1, 0.5
USUAL_CELLS, MOST_CELLS = 250_000, 16_000_000


@dataclass(frozen=True, eq=False)
class TaskGrids:
    """The maps on a north-up grid, the only kind that ISOXML has."""

    grid: CellGrid
    sprayed: dict[str, Cells]
    crossing: int
    """Sprayed cells that the boundary runs through; each holds a weed."""

    def hectares(self, name: str) -> float:
        """The area that a map's grid sprays."""
        return int(self.sprayed[name].sum()) * math.prod(self.grid.cell) / M2_PER_HA

    def saving(self, prescription: Prescription, name: str) -> float:
        """The share of a blanket spray that a map's grid saves, from 0 to 1."""
        return max(0.0, 1 - self.hectares(name) / prescription.maps[name].field_ha)


def task_grids(prescription: Prescription) -> TaskGrids:
    """Every cell that a sprayed cell of the map touches, less those that reach over the boundary.

    One of those is kept if a weed stands in it. The task's boundary then stops the spray.
    No cell that reaches into the buffer, or into a zone never to be sprayed, is ever kept.
    """
    grid = _north_up(prescription)
    field = offset(shapely.make_valid(in_metres(prescription.field, grid.plane)), HAIR_M)
    outside = ~grid.touched_by(field)
    if prescription.has_boundary:
        outside |= grid.touched_by(field.boundary)
    forbidden = in_degrees(prescription.targeting.field.forbidden, prescription.grid.plane)
    allowed, sprayed = ~grid.touched_by(in_metres(forbidden, grid.plane)), {}
    for name, each in prescription.maps.items():
        zones = in_degrees(cell_polygons(prescription.grid, each.cells), prescription.grid.plane)
        zones = in_metres(zones, grid.plane)
        sprayed[name] = grid.touched_by(offset(zones, -HAIR_M)) & ~outside
        cells = grid.index(*grid.plane.to_metres(each.targets.longitude, each.targets.latitude))
        sprayed[name].flat[cells[cells >= 0]] = True
        sprayed[name] &= allowed
    return TaskGrids(grid, sprayed, int((sprayed["all"] & outside).sum()))


def write_taskdata(
    folder: Path, prescription: Prescription, grids: TaskGrids, version: int
) -> None:
    """Write TASKDATA.XML and the grids into a folder."""
    root = Element(
        "ISO11783_TaskData",
        VersionMajor=str(version),
        VersionMinor="3",
        ManagementSoftwareManufacturer="weedscout",
        ManagementSoftwareVersion=VERSION,
        DataTransferOrigin="1",
    )
    # Some terminals list only tasks that have a customer, a farm and a field.
    SubElement(root, "CTR", A="CTR1", B=_designator(prescription.order.grower, "Unknown grower"))
    farm = _designator(prescription.order.farm, "Unknown farm")
    SubElement(root, "FRM", A="FRM1", B=farm, I="CTR1")
    root.append(_partfield(prescription, version))
    shown = f"{1 / (UNITS_PER_L_HA * prescription.options.measures.l_ha):.12f}".rstrip("0")
    SubElement(root, "VPN", A="VPN1", B="0", C=shown, D="2", E=prescription.options.units)
    mixes = _add_mixes(root, prescription, version)

    grid = grids.grid
    west, south = grid.plane.to_degrees(*grid.origin)
    per_east, per_north = metres_per_degree(grid.plane.latitude)
    rate = round(prescription.options.l_ha * UNITS_PER_L_HA)
    for number, (name, sprayed) in enumerate(grids.sprayed.items(), 1):
        title = f"Spray {name}" + " weeds" * (name not in prescription.options.species)
        task = SubElement(root, "TSK", A=f"TSK{number}", B=_designator(title, "Spray"))
        # Planned; and rate 0 by default, without a position, and outside the field.
        task.attrib.update(
            C="CTR1", D="FRM1", E="PFD1", G="1", H=ZERO_ZONE, I=ZERO_ZONE, J=ZERO_ZONE
        )
        setpoint = {"A": VOLUME_PER_AREA, "B": "0", "E": "VPN1"}
        if name in mixes:
            setpoint["C"] = mixes[name]
        for zone in (ZERO_ZONE, GRID_ZONE):
            SubElement(SubElement(task, "TZN", A=zone), "PDV", setpoint)
        values, file = (sprayed * np.int32(rate)).astype("<i4"), f"GRD{number:05}"
        SubElement(
            task,
            "GRD",
            A=f"{south:.9f}",
            B=f"{west:.9f}",
            C=f"{grid.cell[1] / per_north:.18f}",
            D=f"{grid.cell[0] / per_east:.18f}",
            E=str(grid.shape[1]),
            F=str(grid.shape[0]),
            G=file,
            H=str(values.nbytes),
            I="2",
            J=GRID_ZONE,
        )
        values.tofile(folder / f"{file}.bin")
    indent(root)
    ElementTree(root).write(folder / "TASKDATA.XML", encoding="UTF-8", xml_declaration=True)


def _add_mixes(root: Element, prescription: Prescription, version: int) -> dict[str, str]:
    """Add what each map sprays as a product, and return their ids. Version 4 has its recipe."""
    order, options, numbers, mixes = prescription.order, prescription.options, count(1), {}

    def product(name: str, is_liquid: bool = True) -> Element:
        about = {"B": _designator(name, "Product"), "E": VOLUME if is_liquid else MASS}
        return SubElement(root, "PDT", {"A": f"PDT{next(numbers)}"} | about)

    for name in prescription.maps:
        if not (products := order.products_for(name)):
            continue
        mix = product(" + ".join(each.name for each in products))
        mixes[name] = mix.attrib["A"]
        if version < 4:
            continue
        mix.attrib.update(F=MIXTURE, G=str(round(options.l_ha * RECIPE_HA * 1000)))
        recipe = [(each.name, each.measure.is_liquid, each.metric_per_ha) for each in products]
        for part, is_liquid, per_ha in (*recipe, ("Water", True, order.water_l_ha(name, options))):
            amount = str(round(per_ha * RECIPE_HA * 1000))
            SubElement(mix, "PRN", A=product(part, is_liquid).attrib["A"], B=amount)
    return mixes


def _partfield(prescription: Prescription, version: int) -> Element:
    grounds = (prescription.field, prescription.buffer, prescription.never)
    area = round(sum(map(prescription.hectares_of, grounds)) * M2_PER_HA)
    name = _designator(prescription.field_name, "Surveyed field")
    partfield = Element("PFD", A="PFD1", C=name, D=str(area), E="CTR1", F="FRM1")
    if prescription.boundary is None:
        return partfield
    outline = None
    for polygon in polygons_of(
        shapely.set_precision(shapely.make_valid(prescription.boundary.outline), PRECISION)
    ):
        # Version 3 has one polygon a field, with several exteriors; version 4 has one for each.
        if outline is None or version >= 4:
            outline = SubElement(partfield, "PLN", A="1")
        for index, ring in enumerate((polygon.exterior, *polygon.interiors)):
            line = SubElement(outline, "LSG", A="2" if index else "1")
            for longitude, latitude in ring.coords:
                SubElement(line, "PNT", A="2", C=f"{latitude:.9f}", D=f"{longitude:.9f}")
    return partfield


def _designator(name: str | None, otherwise: str) -> str:
    printable = "".join(filter(str.isprintable, name or ""))
    return printable.strip()[:LONGEST_NAME].strip() or otherwise


def _north_up(prescription: Prescription) -> CellGrid:
    """The prescription's own cells if they fit, or else smaller ones that follow its edges."""
    cells, direction = prescription.grid, prescription.options.direction
    plane = replace(cells.plane, direction=0.0)
    if direction % 90 == 0:
        ends = cells.corners(np.array([0, cells.shape[1]]), np.array([0, cells.shape[0]]))
        x, y = plane.to_metres(*cells.plane.to_degrees(*ends))
        bounds = (x.min(), y.min(), x.max(), y.max())
        width, length = cells.cell if direction % 180 == 0 else cells.cell[::-1]
        if not prescription.has_boundary and prescription.never.is_empty:
            return CellGrid.over(plane, bounds, (width, length))
    else:
        bounds = in_metres(prescription.field, plane).bounds
        width = length = min(cells.cell)
    area = (bounds[2] - bounds[0]) * (bounds[3] - bounds[1])
    side = min(max(math.sqrt(area / USUAL_CELLS), FINEST_M), COARSEST_M)
    side = max(side, math.sqrt(area / MOST_CELLS))
    parts = [math.ceil(each / side - 1e-9) for each in (width, length)]
    return CellGrid.over(plane, bounds, (width / parts[0], length / parts[1]))
