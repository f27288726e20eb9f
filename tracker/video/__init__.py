"""Frames from files, folders and cameras; drawing and writing video."""
