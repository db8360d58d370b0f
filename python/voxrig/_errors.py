"""The library's failures as exceptions, and its warnings as Python's."""

import logging
import sys
import warnings
from typing import NoReturn

from . import _core


class Error(Exception):
    """Anything that voxrig refuses, with the library's message."""

    __module__ = "voxrig"


class ArgumentError(Error, ValueError):
    """A value makes no sense, or two do not match."""

    __module__ = "voxrig"


class DeviceError(Error, RuntimeError):
    """There is no such GPU, it has failed, or an array lies where it cannot reach."""

    __module__ = "voxrig"


class OutOfMemoryError(Error, MemoryError):
    """The host or the device has no more."""

    __module__ = "voxrig"


class LimitError(Error):
    """A cap or a stated limit was reached."""

    __module__ = "voxrig"


class FileError(Error, OSError):
    """A file cannot be read or written."""

    __module__ = "voxrig"


class FormatError(Error, ValueError):
    """The contents of a file or a saved state are wrong."""

    __module__ = "voxrig"


class InputWarning(UserWarning):
    """The call went on, but its input looks wrong."""

    __module__ = "voxrig"


_BY_STATUS: dict[str, type[Error]] = {
    "ARGUMENT": ArgumentError,
    "WRONG_DEVICE": DeviceError,
    "NO_DEVICE": DeviceError,
    "DRIVER": DeviceError,
    "FAULT": DeviceError,
    "FORKED": DeviceError,
    "MEMORY": OutOfMemoryError,
    "LIMIT": LimitError,
    "IO": FileError,
    "FORMAT": FormatError,
}


def fail(status: str, message: str) -> NoReturn:
    """The extension calls this."""
    raise _BY_STATUS.get(status.removeprefix("VXR_ERROR_"), Error)(message)


def warn(text: str, category: type[Warning] = InputWarning) -> None:
    """The warning points at the line that called into voxrig."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(text, category, stacklevel=level)


def pass_on_warnings() -> None:
    if not (texts := _core.take_warnings()):
        return
    for text in texts.split("\0")[:-1]:
        if text[0] == "w":
            warn(text[1:])
        else:  # a guess, which is said aloud but is no mistake
            logging.getLogger("voxrig").warning("voxrig: %s", text[1:])
