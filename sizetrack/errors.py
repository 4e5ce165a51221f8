"""Errors whose message is one sentence, fit to show to a user."""


class SizetrackError(Exception):
    """Bad input, or an outside failure that is not a bug in sizetrack."""


class UnreadableError(SizetrackError):
    """The file is not a build or a report that can be read."""


class LimitError(UnreadableError):
    """The file passes one of the stated limits."""


class MalformedError(SizetrackError):
    """A binary contradicts itself. Inside an archive this becomes a warning."""
