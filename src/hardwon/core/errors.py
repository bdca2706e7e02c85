"""Failures that a person can act on. Anything else that is raised is a bug."""


class HardwonError(Exception):
    """Base class. The message says what is wrong and is fit to show as it is."""


class InvalidInputError(HardwonError, ValueError):
    """An argument, a setting or a file that hardwon cannot take. Nothing was changed."""


class UnknownLessonError(HardwonError, LookupError):
    """No lesson, or more than one, has this id."""


class OutOfTimeError(HardwonError):
    """Patterns have used up the time that one event may spend on them."""


class ModelError(HardwonError):
    """A model gave no answer. The message says why, in a line that holds nothing of the request."""


class StoreError(HardwonError):
    """The store cannot be opened or written."""


class StoreBusyError(StoreError):
    """Another process held the store's write lock for longer than we may wait."""


class StoreUnwritableError(StoreError):
    """The disk is full or read-only. The store may still be read."""


class StoreDamagedError(StoreError):
    """The SQLite file was corrupt. It has been set aside, and the next attempt gets a new one."""


class StoreUnreachableError(StoreError):
    """The server is down, or did not answer in time."""
