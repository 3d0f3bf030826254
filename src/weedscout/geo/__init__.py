"""Georeferencing, tiling and prescriptions.

The names here work in the light install; most modules of the package need the `geo` extra.
"""

from weedscout.geo.geotiff import is_orthomosaic
from weedscout.geo.placing import Placing
from weedscout.geo.spool import survey_writer
from weedscout.geo.view import View, find_view, require_geo

__all__ = ["Placing", "View", "find_view", "is_orthomosaic", "require_geo", "survey_writer"]
