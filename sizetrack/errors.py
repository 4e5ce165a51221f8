"""Errors whose message is one sentence, fit to show to a user."""


class SizetrackError(Exception):
    """Bad input, or an outside failure that is not a bug in sizetrack."""


class UnreadableError(SizetrackError):
    """The file is not a build or a report that can be read."""


class LimitError(UnreadableError):
    """The file passes one of the stated limits."""


class MalformedError(SizetrackError):
    """A binary contradicts itself. Inside an archive this becomes a warning."""


class RetryableError(SizetrackError):
    """`retry` says whether trying again can help."""

    def __init__(self, message: str, *, retry: bool = True) -> None:
        super().__init__(message)
        self.retry = retry


class FetchError(RetryableError):
    """A page or file could not be fetched. `status` is the HTTP answer, if there was one."""

    def __init__(self, message: str, *, retry: bool = True, status: int = 0) -> None:
        super().__init__(message, retry=retry)
        self.status = status
