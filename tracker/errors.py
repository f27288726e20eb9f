"""The errors that a user can cause and mend. The command line prints them without a traceback."""


class BarnfaceError(Exception):
    """The base of every error that barnface raises on purpose."""


class SourceError(BarnfaceError):
    """A video, picture or camera cannot be read."""


class ModelError(BarnfaceError):
    """A model folder is missing, damaged or from a newer release."""


class BackendError(BarnfaceError):
    """A back end is not installed, has no hardware, or gives wrong results."""


class LabelsError(BarnfaceError):
    """A labels file cannot be understood."""


class OutputError(BarnfaceError):
    """A result cannot be written where it was asked for."""


class BatchError(BarnfaceError):
    """A batch cannot go on with any of its videos."""


class TracksError(BarnfaceError):
    """A tracks file cannot be understood."""


class SettingsError(BarnfaceError):
    """The monitor's settings file has a mistake."""
