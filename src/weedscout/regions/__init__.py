"""Vegetation rules, connected regions and their features."""
