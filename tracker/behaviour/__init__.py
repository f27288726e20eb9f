"""From tracks to measures for each second, and to bouts."""
