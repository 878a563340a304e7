"""The errors that distcat raises on purpose. Each carries one message, fit to show to the user."""


class DistcatError(Exception):
    """The job could not be done."""


class UserError(DistcatError):
    """A mistake in the input, the settings or the command."""


class DamagedFileError(UserError):
    """A file that distcat stored is missing, or no longer holds what was written."""

    def __init__(self, url: str, reason: str) -> None:
        super().__init__(url, reason)
        self.url = url
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.url} is damaged: {self.reason}"
