"""Asks the loader for the layer, and finds the layer's functions.

The first OpenCL call fixes the loader's drivers and layers, and with some drivers a child that is
forked after it cannot use OpenCL. So that call is left to the program wherever it can be.
"""
from __future__ import annotations

import ctypes
import json
import os
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_size_t, c_uint, c_void_p
from pathlib import Path
from typing import Any

from . import _loader
from ._loader import Error

NAME_BYTES = 63
_FILE = "libclqmem.so"
_VARIABLE = "OPENCL_LAYERS"


class _Reader:
    def __init__(self, address: int) -> None:
        self._copy = CFUNCTYPE(c_size_t, c_char_p, c_size_t)(address)
        self._room_bytes = 1 << 16

    def __call__(self) -> dict[str, Any] | None:
        """None before the first context. Each try takes a new record, which may be longer."""
        while True:
            text = ctypes.create_string_buffer(self._room_bytes)
            length = self._copy(text, len(text))
            if length <= len(text):
                return json.loads(ctypes.string_at(text, length)) if length else None
            self._room_bytes = length + length // 2


class Functions:
    """The layer's functions, through the program's loader. Making one is an OpenCL call."""

    def __init__(self) -> None:
        loader = ctypes.CDLL(_loader.find())
        list_platforms = CFUNCTYPE(ctypes.c_int, c_uint, POINTER(c_void_p), c_void_p)(
            ("clGetPlatformIDs", loader))
        self._platform = c_void_p()
        if list_platforms(1, ctypes.byref(self._platform), None) != 0:
            raise Error("the OpenCL loader finds no platform; 'clqmem doctor' says why")
        self._look_up = CFUNCTYPE(c_void_p, c_void_p, c_char_p)(
            ("clGetExtensionFunctionAddressForPlatform", loader))
        self.phase = CFUNCTYPE(None, c_char_p)(self._address(b"clqmemPhase"))
        self.name_queue = CFUNCTYPE(None, c_void_p, c_char_p)(self._address(b"clqmemNameQueue"))
        self.name_buffer = CFUNCTYPE(None, c_void_p, c_char_p)(self._address(b"clqmemNameBuffer"))
        self.record = _Reader(self._address(b"clqmemSnapshot"))
        self.phase_record = _Reader(self._address(b"clqmemPhaseSnapshot"))

    def _address(self, name: bytes) -> int:
        if address := self._look_up(self._platform, name):
            return int(address)
        if _is_loaded():
            raise Error("the layer is loaded but does not answer: it has turned itself off, with "
                        "a line that says why, or it is older than this package")
        raise Error(f"it is too late: the loader reads {_VARIABLE} at the first OpenCL call, which "
                    "has been made. Call clqmem.enable() before it (in a notebook, restart the "
                    "kernel), or start the program with 'clqmem run -- python3 ...'")

    def check_is_on(self) -> None:
        self._address(b"clqmemPhase")


_functions: Functions | None = None
_has_failed = False


def _listed() -> list[str]:
    return [path for path in os.environ.get(_VARIABLE, "").split(":") if path]


def _is_ours(path: str) -> bool:
    return os.path.basename(path) == _FILE


def is_requested() -> bool:
    return any(map(_is_ours, _listed()))


def _is_loaded() -> bool:
    return any(map(_is_ours, _loader.loaded_libraries()))


def _find() -> str:
    """Relative to the package first, as in a wheel, a build tree or a moved prefix."""
    package = Path(__file__).resolve().parent
    places = [Path(path) for path in _listed() if _is_ours(path)]
    places += [package / _FILE, package / "../../layer" / _FILE]
    if (note := package / "installed.txt").exists():
        home, libdir = os.fsdecode(note.read_bytes()).splitlines()
        places += [package / os.path.relpath(libdir, home) / _FILE, Path(libdir, _FILE)]
    for place in places:
        if place.is_file():
            return str(place.resolve())
    raise Error(f"{_FILE} is not at {os.path.normpath(places[-1])}; install clqmem again, or give "
                f"the layer's path in {_VARIABLE}")


def request() -> None:
    """The layer goes first: loaders cut the list in place, so children see only its first entry."""
    path = _find()
    if ":" in path:
        raise Error(f"{_VARIABLE} cannot hold {path}, which has a colon; start the program with "
                    "'clqmem run -- python3 ...'")
    os.environ[_VARIABLE] = ":".join([path, *(each for each in _listed() if not _is_ours(each))])


def _check_opens(path: str) -> None:
    """A loader passes over a layer that it cannot open, in silence."""
    try:
        ctypes.CDLL(path)
    except OSError as error:
        raise Error(f"the layer cannot be opened ({error}); install clqmem again") from None


def connect() -> Functions:
    global _functions
    if not _functions:
        _functions = Functions()
    return _functions


def enable() -> None:
    global _has_failed
    if _functions:
        _functions.check_is_on()
        return
    _loader.check_takes_layers(_loader.find())
    before = os.environ.get(_VARIABLE)
    try:
        request()
        if _loader.has_opened_a_driver():
            connect()
        else:
            _check_opens(_listed()[0])
    except Error:
        os.environ.pop(_VARIABLE, None)
        os.environ.update({} if before is None else {_VARIABLE: before})
        raise
    _has_failed = False


def functions(may_start: bool = True) -> Functions | None:
    """None without the layer. Only with `may_start` can this be the first OpenCL call."""
    global _has_failed
    if _functions or _has_failed or not is_requested():
        return _functions
    try:
        return connect() if may_start or _loader.has_opened_a_driver() else None
    except (Error, AttributeError):  # a loader of OpenCL 1.1 lacks the look-up
        _has_failed = True
        return None


def encode(name: str) -> bytes:
    """Cut between characters, which the layer would not do."""
    if not isinstance(name, str):
        raise TypeError(f"a name is a str, not {type(name).__name__}")
    text = name[:NAME_BYTES].replace("\0", r"\x00").encode("utf-8", "backslashreplace")
    return text[:NAME_BYTES].decode("utf-8", "ignore").encode()
