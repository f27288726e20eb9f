"""Tracks and labels on disk, one module a format."""
