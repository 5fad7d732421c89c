"""What records say of one phase: its own peak, and the warnings that are its doing."""
from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from . import _layer

Json = dict[str, Any]


@dataclass
class Peak:
    """The most that the phase had gained in one place, and the owners that had it then."""

    place: str
    owners: list[Json] = field(default_factory=list)

    @property
    def bytes(self) -> int:
        return sum(owner["phase_bytes"] for owner in self.owners)

    @property
    def is_estimate(self) -> bool:
        sampled = Peak(self.place, [owner for owner in self.owners if owner["site"]["sampled"]])
        return 100 * sampled.bytes > self.bytes


def _is_ours(owner: Json) -> bool:
    """With CLQMEM_HEAP, the room for the record is seen too."""
    return any(frame["file"] == _layer.__file__ for frame in owner["site"]["frames"])


def peak(record: Json | None) -> Peak:
    """That of the fullest place. Places are not added up: they peak at different moments, and a
    CPU driver's buffer is an owner in two."""
    places = {-1: Peak("the host")}
    owners = [owner for owner in (record["owners"] if record else [])
              if owner["phase_bytes"] and not _is_ours(owner)]
    for owner in owners:
        index = owner["device_index"] if owner["place"] == "device" else -1
        places.setdefault(index, Peak(f"the device {owner['device']}")).owners.append(owner)
    return max(places.values(), key=lambda place: place.bytes)


class Warnings:
    """A record keeps each warning once, at its worst, for the rest of the run. This tells which
    of them have arisen since the record before."""

    def __init__(self) -> None:
        self._seen: dict[object, tuple[Json, Json]] = {}  # as it was first, and last

    def take_new(self, record: Json | None) -> list[Json]:
        new = []
        twins: Counter[object] = Counter()
        for finding in record["findings"] if record else []:
            if finding["severity"] != "warning":
                continue
            origin = finding["kind"], finding["subject"], finding["time_ns"]
            twins[origin] += 1
            first, last = self._seen.get((origin, twins[origin]), (finding, None))
            if last is None or _has_recurred(finding, first, last):
                new.append(finding)
            self._seen[origin, twins[origin]] = first, finding
        return new


def _has_recurred(finding: Json, first: Json, last: Json) -> bool:
    """A few more of what an earlier phase piled up are no new fault."""
    return bool(finding["episodes"] > last["episodes"]
                or 2 * (finding["figure"] - last["figure"]) > first["figure"])
