"""Training: data, losses, loops and export. Needs the `[train]` extra."""
