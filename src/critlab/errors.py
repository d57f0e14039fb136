"""The errors that critlab raises. Each message is written to be shown to a person as it is."""


class CritlabError(Exception):
    """The root of every error that critlab raises on purpose."""

    spent: float = 0.0
    """The US dollars that an attempt had cost when this error ended it. A run counts them."""


class InputError(CritlabError, ValueError):
    """A bad argument or file, or something missing from the machine. The message names the place and the fix."""


class StopRunError(CritlabError):
    """Raised by a subject or a grader when no later call can succeed either, as with a bad key or an empty account.

    The run stops at once and keeps what it has. The attempt is not stored, so resuming asks it again.
    """


class RateLimitError(CritlabError):
    """Raised by a subject or a grader that was told to slow down. The runner waits and asks again."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        """The seconds that the provider asked for, if it said."""


class StoreError(CritlabError):
    """A run's store can't be read or written: it is damaged, in use, newer than this critlab, or the disk is full."""


class FileWarning(UserWarning):
    """A rubric's or a suite's file is valid, but may not say what was meant. The message names the line and the fix."""


def missing_extra(extra: str, needed_for: str) -> InputError:
    """The error for a feature whose optional dependencies are not installed."""
    return InputError(f'{needed_for} needs the `{extra}` extra: in a clone of critlab, run pip install ".[{extra}]".')
