"""The program's OpenCL loader. Nothing here makes an OpenCL call."""
from __future__ import annotations

import ctypes
import importlib
import importlib.util
import os
import sys
from pathlib import Path

# Every loader exports it, and so does every driver, for the loader to find the rest by.
_ENTRY = "clGetExtensionFunctionAddress"
# A wheel bundles its loader as libOpenCL-HASH.so.1.
_NAMES = ("libOpenCL.so", "libOpenCL-")


class Error(RuntimeError):
    """The layer cannot be switched on. The message says why, and what to do."""

    __module__ = "clqmem"


class _SymbolInfo(ctypes.Structure):
    _fields_ = [("path", ctypes.c_char_p), ("base", ctypes.c_void_p),
                ("name", ctypes.c_char_p), ("address", ctypes.c_void_p)]


def loaded_libraries() -> list[str]:
    with open("/proc/self/maps", "rb") as maps:
        rows = [line.rstrip(b"\n").split(maxsplit=5) for line in maps]
    return list(dict.fromkeys(os.fsdecode(row[5]) for row in rows
                              if len(row) == 6 and b"x" in row[1] and row[5].startswith(b"/")))


def _provider(library: str | None, symbol: str) -> str | None:
    """The file from which a loaded library, or with None the whole process, gets `symbol`."""
    try:
        function = ctypes.CDLL(library, os.RTLD_NOLOAD)[symbol]
    except (OSError, AttributeError):
        return None
    info = _SymbolInfo()
    ctypes.CDLL(None).dladdr(function, ctypes.byref(info))
    return os.fsdecode(info.path)


def _is_loader(path: str) -> bool:
    return os.path.basename(path).startswith(_NAMES)


def _loaded() -> str | None:
    """In the dynamic linker's order: a preloaded loader wins over the one that pyopencl links."""
    extension = getattr(sys.modules.get("pyopencl._cl"), "__file__", None)
    return (_provider(None, "clGetPlatformIDs")
            or (extension and _provider(extension, "clGetPlatformIDs"))
            or next((path for path in loaded_libraries() if _is_loader(path)), None))


def find() -> str:
    """Its path. Where the program has loaded none yet, this loads the one that it is likely to."""
    if path := _loaded():
        return path
    try:
        if importlib.util.find_spec("pyopencl"):
            importlib.import_module("pyopencl")
        return _loaded() or ctypes.CDLL("libOpenCL.so.1")._name
    except (ImportError, OSError) as error:
        raise Error(f"no OpenCL loader can be opened ({error}); "
                    "'clqmem doctor' shows what is installed") from None


def check_takes_layers(loader: str) -> None:
    """A loader can read only the variables whose names are among its strings."""
    path = _provider(loader, "clGetPlatformIDs") or loader
    if b"OPENCL_LAYERS" not in Path(path).read_bytes():
        raise Error(f"the OpenCL loader {path} ignores layers, as CUDA's does; start the program "
                    "with 'clqmem run -- python3 ...', which preloads one that takes them")


def has_opened_a_driver() -> bool:
    """A loader does that at the first OpenCL call, when it also reads OPENCL_LAYERS."""
    providers = (_provider(library, _ENTRY) for library in loaded_libraries())
    return any(path and not _is_loader(path) for path in providers)
