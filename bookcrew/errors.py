"""The ways a command ends early. Each message is written for the user."""


class BookcrewError(Exception):
    exit_status = 1


class UsageError(BookcrewError):
    """Wrong usage, configuration or input: running the same command again cannot help."""

    exit_status = 2


class Stopped(BookcrewError):
    """The run ended early, and the same command goes on from there."""


class ContextOverflow(Stopped):
    """A request does not fit the model's context window."""


class ModelNotUpToIt(Stopped):
    """Nearly every segment fails, so more calls would only waste money."""
