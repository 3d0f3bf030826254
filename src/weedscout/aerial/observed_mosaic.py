"""What a model saw in a whole orthomosaic: stitched, but not yet called crop or weed."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from weedscout.aerial.mosaic import Mosaic
from weedscout.aerial.outline import gaps_in_flight
from weedscout.aerial.scale import GroundScale
from weedscout.aerial.tile_embeddings import TileEmbeddings
from weedscout.aerial.tiles import BLANK, BORDER, overview_scale
from weedscout.classes import Rgb
from weedscout.classify.evidence import Evidence
from weedscout.classify.settings import Calibration
from weedscout.core.grid import scaled_size
from weedscout.core.photo import Unjudged
from weedscout.core.runs import Runs
from weedscout.core.tiling import Tile, Window
from weedscout.errors import PhotoError, about
from weedscout.geo.polygons import polygons_of
from weedscout.geo.survey import Missed
from weedscout.notices import Notice, from_json, to_json
from weedscout.rows.peaks import weighted_median
from weedscout.segment.quality import HOPELESS_SHARE
from weedscout.segment.stitch import Stitcher
from weedscout.storage.cache import Arrays

_STRAIGHT_PX = 10_000
"""An edge this long is as good as straight in any projection."""
_NO_PIECES = -1
_MOST_GROUND = 0.9
"""The smallest weed that is stated holds on this share of the ground."""
_EMBEDDINGS = "appearance.embedding"


def stitch_mosaic(
    mosaic: Mosaic,
    tiles: Sequence[Tile],
    results: Iterable[Arrays],
    result_of: Callable[[Tile], Arrays],
    calibration: Calibration,
) -> Arrays:
    """The arrays of an `ObservedMosaic`, given the tiles' results in order and then by tile."""
    stitched = _stitched(mosaic, tiles, results)
    seen = ObservedMosaic(mosaic, tiles, stitched, result_of)
    runs = partial(map, seen.runs, seen.windows)
    evidence = Evidence.from_arrays(stitched).with_rows(runs, calibration, mosaic.mm_per_px)
    return stitched | evidence.arrays()


def _stitched(mosaic: Mosaic, tiles: Sequence[Tile], results: Iterable[Arrays]) -> Arrays:
    """What `observe_tile` gave for each tile, put together, and still without rows."""
    stitcher, scale = Stitcher(mosaic.size, mosaic.source_size), overview_scale(mosaic.size)
    overview = np.zeros((*scaled_size(mosaic.size, scale)[::-1], 3), np.uint8)
    earlier, ground, outlines, spoilt = np.full(len(tiles), _NO_PIECES), 0, [], []
    faults, width, blur = Counter[str](), 0, np.zeros((2, len(tiles)))
    for index, (tile, result) in enumerate(zip(tiles, results, strict=True)):
        if "faults" in result:
            faults.update(
                dict(zip(result["faults"].tolist(), result["lost"].tolist(), strict=True))
            )
            spoilt.append(shapely.from_wkb(result["flown"].tobytes()))
        if "runs" not in result:
            continue
        earlier[index] = stitcher.add(tile, result)
        surveyed = tile.core.width * tile.core.height - Runs.unpacked(result["gaps"]).area
        ground += surveyed
        blur[:, index] = result["coarseness"], surveyed
        outlines.append(shapely.from_wkb(result["outline"].tobytes()))
        width = max(width, result[_EMBEDDINGS].shape[1])
        if result["overview"].size:
            overview[tile.core.slices(scale)] = result["overview"]
    if faults[BORDER] and not all(each.is_empty for each in outlines):
        gaps = gaps_in_flight(shapely.union_all([*outlines, *spoilt]), mosaic.mm_per_px)
        inside = min(faults[BORDER], round(gaps.area))
        faults.update({BLANK: inside, BORDER: -inside})
        spoilt.append(gaps)
    notices = _notices_on(mosaic, ground, faults)
    if all(each.is_empty for each in outlines):
        raise PhotoError(f"{mosaic.path}: it holds no data, only blank or transparent pixels")
    plants, appearance, ids = stitcher.finish()
    ground_px = ground * math.prod(mosaic.source_px)
    evidence = Evidence.without_rows(
        plants.numbered(), appearance, mosaic.source_size, mosaic.size, ground_px
    )
    filled = np.flatnonzero(earlier != _NO_PIECES)
    leader = filled[np.searchsorted(earlier[filled], plants.id) - 1]
    return {
        **evidence.arrays(),
        "ids": ids,
        "leaders": np.array([leader, plants.id - 1 - earlier[leader]], np.int32).T,
        "embedding_width": np.array(width),
        "earlier": earlier,
        "outline": _united(outlines),
        "spoilt": _united(spoilt),
        "notices": np.array(to_json(notices)),
        "coarseness": np.array(weighted_median(blur[0], blur[1], _MOST_GROUND)),
        "overview": overview,
    }


def _notices_on(mosaic: Mosaic, ground: int, faults: Counter[str]) -> list[Notice]:
    """How much was not surveyed, and why. A mosaic with hardly anything else is refused."""
    notices, border = [], faults.pop(BORDER, 0)
    if faults.total():
        share, fault = faults.total() / (faults.total() + ground), faults.most_common(1)[0][0]
        if share > HOPELESS_SHARE:
            raise PhotoError(about(mosaic.path, Unjudged(1.0, fault).notice))
        notices.append(Unjudged(share, fault).notice)
    if border:
        share = max(0.01, border / math.prod(mosaic.size))
        notices.append(Notice("border", "{share:.0%} of it is " + BORDER, share=share))
    return notices


def _united(outlines: list[shapely.Geometry]) -> NDArray[np.uint8]:
    return np.frombuffer(shapely.simplify(shapely.union_all(outlines), 0).wkb, np.uint8)


class ObservedMosaic:
    """It holds the table of plants. Their pixels and embeddings stay with the tiles.

    Windows and runs are on the working grid of the whole mosaic; plants are in the file's pixels.
    """

    def __init__(
        self,
        mosaic: Mosaic,
        tiles: Sequence[Tile],
        stitched: Arrays,
        result_of: Callable[[Tile], Arrays],
    ) -> None:
        self.mosaic = mosaic
        self.overview: Rgb = stitched["overview"]
        """The mosaic, small enough for an overlay."""
        of_tile = lru_cache(maxsize=256)(lambda index: result_of(tiles[index])[_EMBEDDINGS])
        embedding: Any = TileEmbeddings(
            stitched["leaders"], stitched["embedding_width"].item(), of_tile
        )
        self.evidence = Evidence.from_arrays(stitched | {_EMBEDDINGS: embedding})
        self.coarseness: float = stitched["coarseness"].item()
        self.notices = from_json(stitched["notices"].item())
        """How much of it could not be judged, and why."""
        self.outline, self._spoilt = (
            self._in_file(stitched[each]) for each in ("outline", "spoilt")
        )
        """The ground that was surveyed."""
        self._earlier = dict(zip(tiles, stitched["earlier"].tolist(), strict=True))
        self._recent = lru_cache(maxsize=16)(partial(_read_core, result_of, stitched["ids"]))
        self._tiles = list(tiles)
        self._cores = np.array([each.core for each in tiles]).T

    @property
    def windows(self) -> list[Window]:
        """Windows that hold all of the data between them, and share none of it."""
        return [tile.core for tile, count in self._earlier.items() if count != _NO_PIECES]

    @property
    def scale(self) -> GroundScale:
        """The size of the file's pixels, and the area that was surveyed."""
        mosaic = self.mosaic
        pixel_mm = mosaic.georeference.pixel_mm(mosaic.source_size, mosaic.path)
        return replace(
            GroundScale.from_above("orthomosaic", mosaic.source_size, pixel_mm),
            area_m2=self.evidence.ground_px * float(math.prod(pixel_mm)) / 1e6,
            smallest_weed_cm=self.smallest_weed[0],
        )

    @property
    def smallest_weed(self) -> tuple[float, tuple[Notice, ...]]:
        """The length in cm from which it shows weeds, with a warning if blur has raised that."""
        limit = self.mosaic.limit
        if self.coarseness == 1:
            return limit.smallest_weed_cm, ()
        return limit.kept_in(self.mosaic.mm_per_px, self.coarseness)

    def runs(self, window: Window) -> Runs:
        """The pixels of the plants in a window, labelled by their ids."""
        return Runs.join([plants.within(window) for plants, _ in self._under(window)])

    def gaps(self, window: Window) -> Runs:
        """The pixels in a window that were not surveyed."""
        return Runs.join([gaps.within(window) for _, gaps in self._under(window)])

    def missed(self, name: str) -> Missed | None:
        """The survey's record of the ground that could not be judged, if there is any."""
        if not (self.notices and self.mosaic.georeference.is_placed):
            return None
        # A painted border alone leaves no ground, and an unknown one would be guessed at.
        flown = self.outline if self._spoilt.is_empty else self._spoilt
        ground = shapely.transform(flown, self.mosaic.georeference.locator(), interleaved=False)
        return Missed(name, self.notices, shapely.make_valid(ground))

    @cached_property
    def unjudged_rings(self) -> list[list[float]]:
        """Around the ground that could not be judged: x0, y0, x1, y1, ... in the file's pixels."""
        rings = shapely.get_rings(polygons_of(self._spoilt - self.outline))
        return [shapely.get_coordinates(ring).round(1).ravel().tolist() for ring in rings]

    def _in_file(self, outline: NDArray[np.uint8]) -> shapely.Geometry:
        """A stored outline on the working grid, in the pixels of the file."""
        fine = shapely.segmentize(shapely.from_wkb(outline.tobytes()), _STRAIGHT_PX)
        return shapely.transform(fine, partial(np.multiply, self.mosaic.source_px))

    def _under(self, window: Window) -> list[tuple[Runs, Runs]]:
        tiles = (self._tiles[index] for index in np.flatnonzero(window.meets(*self._cores)))
        return [self._recent(tile, self._earlier[tile]) for tile in tiles]


def _read_core(
    result_of: Callable[[Tile], Arrays], ids: NDArray[np.int32], tile: Tile, earlier: int
) -> tuple[Runs, Runs]:
    """The plants and the gaps in a tile's core."""
    if earlier == _NO_PIECES:
        return Runs.join([]), Runs.filling(tile.core)
    result = result_of(tile)
    pieces, gaps = (Runs.unpacked(result[each]).moved(*tile.seen[:2]) for each in ("runs", "gaps"))
    pieces = pieces.within(tile.core)
    return pieces.relabel(ids[pieces.label + earlier]), gaps
