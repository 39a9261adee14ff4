"""The one error that users are meant to see."""


class Free2CADError(ValueError):
    """Input that cannot be used. The message is one line, and says what to do."""
