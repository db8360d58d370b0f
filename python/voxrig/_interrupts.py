"""Ctrl-C during a long call. Python sees signals only between calls, on its main thread."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

Result = TypeVar("Result")

GLANCE = 0.05
"""The seconds that a wait may last before signals are looked at."""


def interruptibly(function: Callable[..., Result], *arguments: Any, keeps: bool = False) -> Result:
    """Makes the call on a thread of its own, which after Ctrl-C is left to finish it.

    The program may exit meanwhile, unless the call `keeps` it from that.
    """
    if threading.current_thread() is not threading.main_thread():
        return function(*arguments)
    outcome: Future[Result] = Future()
    held = [(function, arguments)]

    def work() -> None:
        # The arguments are let go of before the caller goes on, since that may close an object.
        try:
            outcome.set_result(_make(held))
        except BaseException as error:
            outcome.set_exception(error.with_traceback(None))

    del function, arguments
    try:
        threading.Thread(target=work, name="voxrig", daemon=not keeps).start()
    except RuntimeError:  # the interpreter is shutting down
        return _make(held)
    return outcome.result()


def _make(held: list[tuple[Callable[..., Result], tuple[Any, ...]]]) -> Result:
    function, arguments = held.pop()
    return function(*arguments)
