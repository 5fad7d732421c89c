"""Reads callgrind's profiles, one for each thread."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable

LAYER = "libclqmem.so"
MONITOR_FUNCTION = "errands_serve"


@dataclass(frozen=True)
class Counts:
    process: float
    layer: float  # in its own code, on any thread
    monitor: float  # the part of that on its own thread, which goes by the clock

    def per_unit_since(self, before: "Counts", units: int) -> "Counts":
        return Counts((self.process - before.process) / units, (self.layer - before.layer) / units,
                      (self.monitor - before.monitor) / units)


def read_thread(text: str) -> Counts:
    """The line after `calls=` is the cost of a call, which its callee has counted already."""
    names: dict[str, str] = {}
    total = layer = 0
    in_layer = after_call = False
    for line in text.splitlines():
        if found := re.match(r"(c?)ob=\((\d+)\) ?(.*)", line):
            name = names.setdefault(found[2], found[3])
            in_layer = in_layer if found[1] else name.endswith(LAYER)
        elif re.match(r"[-+*\d]", line) and not after_call:
            cost = int(line.split()[1])
            total += cost
            layer += cost * in_layer
        after_call = line.startswith("calls=")
    return Counts(total, layer, layer if MONITOR_FUNCTION in text else 0)


def read_profiles(paths: Iterable[Path]) -> Counts:
    threads = [read_thread(path.read_text(errors="replace")) for path in paths]
    return Counts(sum(each.process for each in threads), sum(each.layer for each in threads),
                  sum(each.monitor for each in threads))
