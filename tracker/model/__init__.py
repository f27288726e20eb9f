"""The model folder, the bundled weights, and one small class for each back end."""
