"""The errors that are meant for users."""


class FaceviewerError(Exception):
    """Something a user can mend. The message says what happened, where, and what to try."""


class CannotMatchError(FaceviewerError):
    """A matcher cannot work on this scan or this gallery."""


class Cancelled(FaceviewerError):
    """The work was stopped on request."""


class PlugInError(FaceviewerError):
    """A plug-in cannot be imported."""


class ClusterError(FaceviewerError):
    """A cluster cannot be reached, or cannot do the work as this machine would."""


class CameraError(FaceviewerError):
    """A camera cannot be opened, or has stopped giving frames."""
