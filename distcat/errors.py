"""The errors that distcat raises on purpose. Each carries one message, fit to show to the user."""


class DistcatWarning(UserWarning):
    """The job went on, but left something out or did something that the user may not expect."""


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


class StorageError(DistcatError):
    """A disk or an object store failed. The same command may succeed later."""


class BadRowError(UserError):
    """Input that cannot be read, at a known line of a text file or row of a table."""

    def __init__(self, source: str, line: int, reason: str, unit: str = "line") -> None:
        super().__init__(source, line, reason, unit)
        self.source = source
        self.line = line
        self.reason = reason
        self.unit = unit

    def __str__(self) -> str:
        return f"{self.source}, {self.unit} {self.line}: {self.reason}"
