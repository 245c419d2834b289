"""The errors that afore expects, which each front end turns into a sentence."""


class AforeError(Exception):
    """Something that was asked for could not be done.

    The message says what was observed. The hint, when there is one, is a remedy that can work.
    """

    def __init__(self, message: str, *, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint


class UsageError(AforeError):
    """The request itself is wrong, whatever the state of the stores."""


class NotFoundError(AforeError):
    """Everything could be read, and what the request names is not there."""


class ChangedError(AforeError):
    """What a write is about is no longer what the person was shown."""


class BusyError(AforeError):
    """Another process is writing what this call needs to write."""
