"""Errors that are shown to the user."""


class DepthactError(Exception):
    """A problem that the user can fix. The message names the input, the cause and the remedy."""


class MissingColourError(DepthactError):
    """A model that needs colour has received frames without it."""

    def __init__(
        self,
        message: str = (
            "This model needs colour, and the source has none. Use a depth model, such as everyday."
        ),
    ) -> None:
        super().__init__(message)
