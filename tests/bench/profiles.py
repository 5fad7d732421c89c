"""Reads callgrind's profiles, one for each thread."""

import re
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Iterable

LAYER = "libclqmem.so"
MONITOR_FUNCTION = "monitor_thread"
# Calls are timed when they are slow, which under valgrind depends on the machine.
CLOCK_FUNCTION = re.compile(r"blocking_(start|stop)_clock|clock_now_ns")
RUNTIME = re.compile(r"/(libc\.so|libgcc_s\.so|ld-linux)[^/]*$")
# What the hooks pass on is the driver's work.
FORWARDED = re.compile(r"(__)?(libc_)?([cmv]alloc|realloc|c?free|(posix_)?memalign|aligned_alloc"
                       r"|strn?dup|m(un)?map(64)?|ioctl)\b")


@dataclass(frozen=True)
class Counts:
    process: float
    layer: float  # in its own code and in what that calls in the C runtime, on any thread
    monitor: float  # the part of that on its own thread, which goes by the clock
    timing: float  # the part on other threads that reads the clock

    def per_unit_since(self, before: "Counts", units: int) -> "Counts":
        return Counts(*((now - then) / units for now, then in zip(astuple(self), astuple(before))))


def read_thread(text: str) -> Counts:
    """The line after `calls=` is the whole cost of a call, which its callee has counted too."""
    names: dict[tuple[str, str], str] = {}
    latest = {"ob": "", "fn": "", "cob": "", "cfn": ""}
    total = layer = timing = 0
    after_call = False
    for line in text.splitlines():
        if found := re.match(r"(c?(ob|fn))=\((\d+)\) ?(.*)", line):
            latest[found[1]] = names.setdefault((found[2], found[3]), found[4])
        elif re.match(r"[-+*\d]", line):
            cost = int(line.split()[1])
            is_own_call = RUNTIME.search(latest["cob"]) and not FORWARDED.match(latest["cfn"])
            total += 0 if after_call else cost
            if latest["ob"].endswith(LAYER) and (is_own_call or not after_call):
                layer += cost
                timing += cost if CLOCK_FUNCTION.match(latest["fn"]) else 0
            latest["cob"] = ""
        after_call = line.startswith("calls=")
    if MONITOR_FUNCTION in text:
        return Counts(total, layer, layer, 0)
    return Counts(total, layer, 0, timing)


def read_profiles(paths: Iterable[Path]) -> Counts:
    threads = (astuple(read_thread(path.read_text(errors="replace"))) for path in paths)
    return Counts(*map(sum, zip(*threads)))
