"""Measures, bouts and a page, from tracks."""
