"""Drawn fields and plants with a known truth: for the demo and for tests, never for a score."""

from weedscout.synthetic.field import draw_field
from weedscout.synthetic.soil import draw_soil
from weedscout.synthetic.species import draw_broadleaf, draw_grass, draw_maize

__all__ = ["draw_broadleaf", "draw_field", "draw_grass", "draw_maize", "draw_soil"]
