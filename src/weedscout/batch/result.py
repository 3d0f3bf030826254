"""What a photo or an orthomosaic comes to, in the command, in Python and in the page alike."""

import json
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from weedscout.aerial.census import Census, Density
from weedscout.aerial.scale import GroundScale
from weedscout.aerial.viewpoint import Viewpoint
from weedscout.classes import Rgb
from weedscout.classify.scene import Scene
from weedscout.core.grid import resize_rgb, scaled_size
from weedscout.core.ground import Floats, corners_of
from weedscout.core.plants import Plants
from weedscout.images.overlay import encode_overlay
from weedscout.notices import Notice, from_json, to_json
from weedscout.rows.tables import Rows
from weedscout.storage.cache import Arrays, nest, unnest

if TYPE_CHECKING:
    from weedscout.aerial.mosaic_scene import MosaicScene
    from weedscout.geo.line_layer import LineLayer
    from weedscout.geo.survey import Missed
    from weedscout.geo.surveyed_image import SurveyedImage

THUMBNAIL_PX = 800


@dataclass(frozen=True, eq=False)
class PictureResult:
    """Its figures and tables. It holds no pixels but a thumbnail."""

    name: str
    size: tuple[int, int]
    census: Census
    rows: Rows
    notices: tuple[Notice, ...]
    """Doubts about the crop come first."""
    date: str | None = None
    position: tuple[float, float] | None = None
    """The (longitude, latitude) of the camera, or of the middle of an orthomosaic."""
    placed: "SurveyedImage | None" = None
    placed_rows: "list[LineLayer]" = field(default_factory=list)
    missed: "Missed | None" = None
    """The ground of an orthomosaic that could not be judged."""
    corners: Floats | None = None
    """If it is placed, the longitude and latitude of each, clockwise from the top left."""
    thumbnail: bytes = b""
    """A placed orthomosaic as a small JPEG, which would take long to make from its file again."""

    @classmethod
    def of_photo(
        cls,
        name: str,
        scene: Scene,
        scale: GroundScale | None,
        view: Viewpoint,
        notices: tuple[Notice, ...],
    ) -> Self:
        """`notices` are those of the `ObservedPhoto`."""
        census = Census.of(scene.plants, scene.size, scene.photo.ground_px, scale)
        rows, placed_rows = scene.stand(to_metres=scale.to_metres if scale else None), []
        corners = None
        if view.camera is not None:
            from weedscout.aerial.rows_on_ground import place_rows

            placed_rows = place_rows(name, rows, view.camera.locate)
            corners = np.column_stack(view.camera.locate(*corners_of(scene.size).T))
        notices = (*scene.notices, *notices, *census.notices, *rows.notices)
        taken, placed = (view.date, view.position), view.place(name, scene)
        if placed and scale:
            placed = replace(placed, smallest_weed_cm=scale.smallest_weed_cm)
        return cls(
            name, scene.size, census, rows, notices, *taken, placed, placed_rows, corners=corners
        )

    @classmethod
    def of_mosaic(cls, name: str, scene: "MosaicScene") -> Self:
        """It reads the pixels of large weeds, to place their patches."""
        from weedscout.aerial.rows_on_ground import place_rows

        seen, placed = scene.observed, scene.place(name)
        census = Census.of(scene.plants, scene.size, seen.evidence.ground_px, seen.scale)
        place, (_, blurred) = seen.mosaic.georeference, seen.smallest_weed
        return cls(
            name,
            scene.size,
            census,
            scene.rows,
            (
                *scene.notices,
                *seen.notices,
                *blurred,
                *place.notices,
                *census.notices,
                *scene.rows.notices,
            ),
            scene.date(name),
            placed.centre if placed else None,
            placed,
            place_rows(name, scene.rows, place.locator()) if placed else [],
            seen.missed(name),
            np.column_stack(place.locator()(*corners_of(scene.size).T)) if placed else None,
            _thumbnail(seen.overview) if placed else b"",
        )

    def arrays(self) -> Arrays:
        """The form in which it is stored. Later releases must be able to read it."""
        census, placed, missed = self.census, self.placed, self.missed
        about = {
            **{name: getattr(self, name) for name in ("name", "size", "date", "position")},
            "notices": to_json(self.notices),
            "cover": census.cover,
            "density": census.density and asdict(census.density),
            "lines": [(each.layer, [*each.columns], each.whole) for each in self.placed_rows],
            "missed": missed and (to_json(missed.notices), missed.ground and missed.ground.wkb_hex),
        }
        arrays = {
            "about": _bytes(json.dumps(about).encode()),
            "matted": census.matted,
            **nest("plants", census.plants.arrays()),
            **nest("sizes", census.sizes),
            **nest("stand", self.rows.arrays()),
        }
        if placed is not None:
            import shapely

            arrays |= nest("placed", placed.arrays()) | {"thumbnail": _bytes(self.thumbnail)}
            arrays |= {} if self.corners is None else {"corners": self.corners}
            if len(placed.plants) != len(census.plants):
                arrays |= nest("placed_plants", placed.plants.arrays())
            for each in self.placed_rows:
                points, line = shapely.get_coordinates(each.shapes, return_index=True)
                figures = np.stack(list(each.columns.values()))
                arrays |= nest(each.layer, {"points": points, "line": line, "figures": figures})
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """The reverse of `arrays`."""
        about, plants = json.loads(arrays["about"].tobytes()), Plants(**unnest("plants", arrays))
        name, density = about["name"], about["density"] and Density(**about["density"])
        result = cls(
            name,
            tuple(about["size"]),
            Census(plants, unnest("sizes", arrays), about["cover"], density, arrays["matted"]),
            Rows.from_arrays(unnest("stand", arrays)),
            from_json(about["notices"]),
            about["date"],
            about["position"] and tuple(about["position"]),
        )
        if not ((placed := unnest("placed", arrays)) or about["missed"]):
            return result
        import shapely

        from weedscout.geo.line_layer import LineLayer
        from weedscout.geo.survey import Missed
        from weedscout.geo.surveyed_image import SurveyedImage

        layers, missed = [], None
        for layer, columns, whole in about["lines"]:
            own = unnest(layer, arrays)
            shapes = np.asarray(shapely.linestrings(own["points"], indices=own["line"]), object)
            figures = dict(zip(columns, own["figures"], strict=True))
            layers.append(LineLayer(layer, name, shapes, figures, whole))
        if about["missed"]:
            notices, ground = about["missed"]
            missed = Missed(name, from_json(notices), shapely.from_wkb(ground or None))
        plants = Plants(**own) if (own := unnest("placed_plants", arrays)) else plants
        return replace(
            result,
            placed=SurveyedImage.from_arrays(name, plants, placed) if placed else None,
            placed_rows=layers,
            missed=missed,
            corners=arrays.get("corners"),
            thumbnail=arrays["thumbnail"].tobytes() if placed else b"",
        )


def _thumbnail(rgb: Rgb) -> bytes:
    size = (rgb.shape[1], rgb.shape[0])
    return encode_overlay(resize_rgb(rgb, scaled_size(size, min(1, THUMBNAIL_PX / max(size)))))


def _bytes(data: bytes) -> NDArray[np.uint8]:
    return np.frombuffer(data, np.uint8)
