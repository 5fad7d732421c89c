"""The words of a failed test."""
from __future__ import annotations

import itertools
import os
import textwrap
from collections import Counter

from . import _sizes
from ._phase import Json, Peak

_OWNERS_SHOWN = 5
_FRAMES_SHOWN = 3


def printable(text: str) -> str:
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _frame(frame: Json, folder: str) -> str:
    if frame["file"]:
        place = f"{frame['file'].removeprefix(os.path.join(folder, ''))}:{frame['line']}"
    else:
        place = f"{os.path.basename(frame['module'] or '?')}+{frame['offset']:#x}"
    return f"{place} in {frame['function']}" if frame["function"] else place


def _site(site: Json, folder: str) -> str:
    """The program's innermost frames, and its innermost Python line if they are all native."""
    frames = site["frames"]
    own = list(itertools.dropwhile(lambda frame: frame["library"], frames))
    shown = list(itertools.takewhile(lambda frame: not frame["library"], own)) or frames
    shown = shown[:_FRAMES_SHOWN]
    if not any(frame["file"] for frame in shown):
        shown += [frame for frame in own if frame["file"] and not frame["library"]][:1]
    return ", from ".join(_frame(frame, folder) for frame in shown) or "no line"


def _owner(owner: Json, folder: str) -> str:
    name = f' "{owner["name"]}"' if owner["name"] else ""
    where = "many lines" if owner["folded"] else _site(owner["site"], folder)
    return f"{owner['cause']}{name}, {where}"


def _size(size_bytes: int, is_estimate: bool) -> str:
    return ("about " if is_estimate else "") + _sizes.text(size_bytes)


def peak(peak: Peak) -> str:
    return printable(f"{_size(peak.bytes, peak.is_estimate)} on {peak.place}")


def over_limit(found: Peak, limit_bytes: int) -> str:
    return (f"this test's peak of {peak(found)} is {_sizes.text(found.bytes - limit_bytes)} over "
            f"its limit of {_sizes.text(limit_bytes)}")


def owners(found: Peak, folder: str) -> str:
    """Owners whose stacks differ only in what is not shown share a row."""
    rows: Counter[str] = Counter()
    sampled = set()
    for owner in found.owners:
        row = _owner(owner, folder)
        rows[row] += owner["phase_bytes"]
        if owner["site"]["sampled"]:
            sampled.add(row)
    ranked = rows.most_common()
    lines = [f"  {_size(size, row in sampled):>14}  {printable(row)}"
             for row, size in ranked[:_OWNERS_SHOWN]]
    if rest := ranked[_OWNERS_SHOWN:]:
        size = _size(sum(size for _, size in rest), any(row in sampled for row, _ in rest))
        lines.append(f"  {size:>14}  {len(rest):,} more")
    return "\n".join([f"largest owners at its peak, on {printable(found.place)}:", *lines])


def warning(finding: Json, phase: str, folder: str) -> str:
    rows = [(site["role"], _site(site, folder)) for site in finding["sites"]]
    if finding["phase"] and finding["phase"] != phase:
        rows.append(("seen before", f"in {finding['phase']}; shown here at its worst"))
    rows += [(detail["label"], detail["text"]) for detail in finding["details"]]
    rows += [("fix", finding["fix"])] if finding["fix"] else []
    lines = [f"warning: {finding['message']} [{finding['kind']}]",
             *(f"  {label:<14} {text}" for label, text in rows)]
    return "\n".join(textwrap.fill(printable(line), 90, subsequent_indent=" " * (17 if row else 4),
                                   break_long_words=False, break_on_hyphens=False)
                     for row, line in enumerate(lines))
