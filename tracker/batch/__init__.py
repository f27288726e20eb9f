"""From a source, or a folder of videos, to tracks files."""
