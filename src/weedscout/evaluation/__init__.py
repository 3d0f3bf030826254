"""Scores, studies and reports."""
