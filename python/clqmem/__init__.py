"""Switch clqmem on, label its report and read its record, from inside a Python program.

Without the layer, every call but enable() does nothing. Any thread may call them.
"""
from __future__ import annotations

import ctypes
from typing import Any

from . import _layer
from ._loader import Error

__all__ = ["Error", "Phase", "enable", "name_buffer", "name_queue", "phase", "snapshot"]

_current_phase = "(no phase)"
_phases_reserved = False  # by the pytest plugin, whose count a new phase would start again


def enable() -> None:
    """Switches the layer on, for this process and its children. Call it before any OpenCL call.

    Raises Error, with the reason, if it is too late or cannot work.
    """
    _layer.enable()


class Phase:
    """What phase() gives. At the end of a `with` block, the phase before it is entered again."""

    def __init__(self, before: str) -> None:
        self._before = before

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        phase(self._before)


def phase(name: str) -> Phase:
    """Ends the current phase and starts the one called `name`. Phases of one name are added up."""
    global _current_phase
    text = _layer.encode(name)
    before, _current_phase = _current_phase, name
    if not _phases_reserved and (functions := _layer.functions()):
        functions.phase(text)
    return Phase(before)


def name_queue(queue: object, name: str) -> None:
    """Shows a pyopencl CommandQueue, or a cl_command_queue as an int, under `name`."""
    handle, text = _handle(queue, "a command queue"), _layer.encode(name)
    if handle and (functions := _layer.functions()):
        functions.name_queue(handle, text)


def name_buffer(buffer: object, name: str) -> None:
    """Shows `buffer` under `name` among the owners of memory.

    It is a pyopencl Buffer, Image, Array or SVM allocation, or a cl_mem or SVM pointer as an int.
    """
    storage = getattr(buffer, "base_data", buffer)  # an empty Array has None
    if hasattr(storage, "svm_ptr"):
        storage = storage.svm_ptr
    elif hasattr(storage, "__array_interface__"):  # as from pyopencl.svm_empty
        storage = storage.__array_interface__["data"][0]
    handle, text = _handle(storage, "a buffer"), _layer.encode(name)
    if handle and (functions := _layer.functions()):
        functions.name_buffer(handle, text)


def snapshot() -> dict[str, Any] | None:
    """The process's record, current to this call. None without the layer, or before a context."""
    functions = _layer.functions(may_start=False)
    return functions.record() if functions else None


def _handle(value: object, wanted: str) -> int | None:
    handle: object = getattr(value, "int_ptr", value)
    if isinstance(handle, ctypes.c_void_p):
        return handle.value
    if handle is None or isinstance(handle, int):
        return handle
    raise TypeError(f"expected {wanted}, or its handle as an int, not {type(value).__name__}")
