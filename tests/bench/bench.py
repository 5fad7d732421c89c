#!/usr/bin/python3
"""Measures what the layer costs, against the same work without it.

A time row shows the median ratio of interleaved pairs and its 95% confidence interval. A target
is met only if the whole interval is within it. A flat row compares two sizes of the same work, with
the layer and bare. A clock row compares a time in the record with the program's own clock.
Exit status: 0 measured, 1 a count has risen too far for --gate, 2 could not measure.
"""

import argparse
import dataclasses
import fnmatch
import functools
import json
import os
import shlex
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any, Iterator

from pairs import estimate, interleave
from platforms import SIMULATED, driver_environment
from profiles import Counts
from rows import (MIB, ROWS, STANDINS, TIME_ROWS, ClockRow, FlatRow, IdleRow, MemoryRow, Row,
                  TimeRow)
from runner import BenchError, Runner, Tool, Unavailable

Result = dict[str, Any]
BARE = Tool("bare")
LEVEL = 1.25  # ten times the work may take this much more, and count as level
GATE = 1.1
IDLE_SPAN = 150  # times --seconds


def calibrate(runner: Runner, row: TimeRow, seconds: float) -> int:
    """How many units take `seconds` bare, going by the faster of two runs."""
    units = min(row.least_units, row.most_units)
    while True:
        taken = min(runner.run(BARE, row.workload, units).loop_ns for _ in range(2)) / 1e9
        wanted = min(row.most_units, max(row.least_units, int(units * seconds / taken)))
        if wanted <= 3 * units:
            return wanted
        units = min(wanted, 100 * units)


def tools_for(runner: Runner, row: TimeRow, units: int, peers: list[Tool]) -> list[Tool]:
    if not row.layered:
        return [BARE]
    layer = runner.layer(row.settings)
    _, record, _ = runner.recorded(layer, row.workload, units)
    if "CLQMEM_LIMIT" in row.settings and not any(q["limit_waits"] for q in record["queues"]):
        raise Unavailable("the limit was never reached on this driver")
    return [layer, runner.floor()] if row.settings else [layer, runner.floor(), *peers]


def measure_time(runner: Runner, row: TimeRow, options: argparse.Namespace) -> Iterator[Result]:
    units = calibrate(runner, row, options.seconds)

    def once(tool: Tool) -> float:
        sample = runner.run(tool, row.workload, units)
        return sample.process_ns if row.whole_process else sample.loop_ns

    tools = tools_for(runner, row, units, options.peer)
    rounds = interleave([functools.partial(once, tool) for tool in (BARE, *tools)], options.pairs)
    for index, tool in enumerate(tools, 1):
        pairs = [(times[0], times[index]) for times in rounds]
        if row.whole_process:
            found = estimate([(other - bare) / 1e6 for bare, other in pairs])
            text = f"{found.median:+.1f} ms [{found.low:+.1f}, {found.high:+.1f}]"
        else:
            found = estimate([other / bare for bare, other in pairs])
            text = found.as_ratio()
        bare_ns = statistics.median(bare for bare, _ in pairs) / units
        text = f"{text:<26} {bare_ns:>13,.0f} ns bare"
        if tool in options.peer and not row.whole_process:
            against = estimate([times[1] / times[index] for times in rounds])
            text += f"  clqmem takes {against.as_ratio()} of this"
        if row.target and tool.name == "clqmem":
            text += f"  {row.target:.3g} {found.against(row.target)}"
        yield {"tool": tool.name, "text": text, "units": units, "median": found.median,
               "pairs_ns": pairs}


def count_per_unit(runner: Runner, tool: Tool, row: TimeRow, shrink: int) -> Counts:
    """Two lengths of run are subtracted, which leaves out start-up and exit."""
    units = max(1, min(row.counted_units, row.most_units) // shrink)
    runner.instructions(tool, row.workload, 1)  # a driver compiles anew for valgrind's processor
    short, long = (runner.instructions(tool, row.workload, n * units) for n in (1, 2))
    return long.per_unit_since(short, units)


def measure_instructions(runner: Runner, row: TimeRow,
                         options: argparse.Namespace) -> Iterator[Result]:
    """A driver's threads make the whole process's count vary; the layer's own repeats."""
    if row.workload[0] in ("gemm", "opencv", "device") or row.whole_process:
        raise Unavailable("has no meaning as a count of instructions per unit")
    if row.driver.startswith("intel"):
        raise Unavailable("valgrind cannot map the memory of Intel's stand-in")
    bare = count_per_unit(runner, BARE, row, options.shrink).process
    for tool in tools_for(runner, row, min(row.least_units, row.most_units), options.peer):
        counts = count_per_unit(runner, tool, row, options.shrink)
        text = f"{counts.process - bare:+,.0f} in the process, on {bare:,.0f} bare"
        if tool.name == "clqmem":
            text = (f"{counts.layer:,.0f} in the layer ({counts.monitor:,.0f} the monitor's, "
                    f"{counts.timing:,.0f} timing calls); {text}")
        if tool.name == "clqmem" and row.instructions and options.driver == "pocl":
            text += f"  {row.instructions} "
            text += "met" if counts.layer <= row.instructions else "MISSED"
        yield {"tool": tool.name, "added": counts.process - bare, "bare": bare,
               "layer": counts.layer, "text": text}


def measure_gate(runner: Runner, row: TimeRow, shrink: int) -> Iterator[Result]:
    if not row.counted:
        raise BenchError("it has no count to be held to")
    counts = count_per_unit(runner, runner.layer(row.settings), row, shrink)
    count = counts.layer - counts.monitor - counts.timing
    if count <= 0:
        raise BenchError("the layer did not load")
    has_risen = count >= GATE * row.counted
    yield {"tool": "clqmem", "layer": count, "has_risen": has_risen,
           "text": f"{count:,.0f} instructions, against {row.counted:,} in rows.py: "
           + ("RISEN by a tenth or more" if has_risen else "less than a tenth above")}


def measure_idle(runner: Runner, row: IdleRow, options: argparse.Namespace) -> Iterator[Result]:
    workload = ("idle", f"size={max(1, row.queues // options.shrink)}")
    command = runner.command(workload, max(1, int(1000 * IDLE_SPAN * options.seconds)))

    def share(tool: Tool) -> float:
        cpu_ns, loop_ns = runner.facts(tool, command, ("cpu_ns", "loop_ns"))
        return cpu_ns / loop_ns

    bare = share(BARE)
    for tool in runner.recording(runner.layer({})), runner.floor():
        added = share(tool) - bare
        text = f"{added:+.3%} of a core, on {bare:.3%} bare"
        if tool.name == "clqmem":
            runner.record()
            text += f"  {row.target:.1%} {'met' if added <= row.target else 'MISSED'}"
        yield {"tool": tool.name, "text": text, "share": added}


def measure_flat(runner: Runner, row: FlatRow, options: argparse.Namespace) -> Iterator[Result]:
    """The bare ratio shows how much of a slope is the driver's own."""
    small, large = ((row.workload, f"size={max(1, size // options.shrink)}") for size in row.sizes)
    units = calibrate(runner, TimeRow(row.name, row.about, large), options.seconds)
    runner.recorded(runner.layer({}), small, 1)
    for tool in runner.layer({}), BARE:
        pairs = interleave([lambda: runner.run(tool, small, units).loop_ns,
                            lambda: runner.run(tool, large, units).loop_ns], options.pairs)
        found = estimate([larger / smaller for smaller, larger in pairs])
        small_ns, large_ns = (statistics.median(times) / units for times in zip(*pairs))
        text = f"{found.as_ratio():<26} {small_ns:,.0f} ns, then {large_ns:,.0f} ns"
        if tool is not BARE:
            text += f"  {row.target:.3g} {found.against(row.target)}"
        yield {"tool": tool.name, "text": text, "units": units, "median": found.median,
               "pairs_ns": pairs}


def measure_clock(runner: Runner, row: ClockRow, count: int) -> Iterator[Result]:
    """Each run gives one pair for each figure: the program's time, and the layer's."""
    if row.driver:
        runner = dataclasses.replace(runner, driver=driver_environment(row.driver, runner.build))
    command = [str(runner.build / "tests/programs" / row.command[0]), *row.command[1:]]
    fields, facts = zip(*row.figures)
    runs = []
    for _ in range(count):
        own = runner.facts(runner.recording(runner.layer(row.environment)), command, facts)
        queue = runner.record()["queues"][0]
        runs.append([(own_ns, queue[field]) for own_ns, field in zip(own, fields)])
    for field, pairs in zip(fields, zip(*runs)):
        found = estimate([layer_ns / max(own_ns, 1) for own_ns, layer_ns in pairs])
        own_ms = statistics.median(own_ns for own_ns, _ in pairs) / 1e6
        text = f"{found.as_ratio():<26} {field}, of {own_ms:,.3f} ms"
        text += "  (simulated)" if row.driver == "scripted" else ""
        yield {"tool": "clqmem", "text": text, "field": field, "median": found.median,
               "pairs_ns": pairs}


def measure_memory(runner: Runner, row: MemoryRow, shrink: int) -> Iterator[Result]:
    if row.scripted:
        runner = dataclasses.replace(runner, driver=driver_environment("scripted", runner.build))
    before = None
    runner.run(BARE, (row.workload,), 1)
    for size in (max(1, size // shrink) for size in row.sizes):
        bare = runner.run(BARE, (row.workload,), size)
        sample, record, record_bytes = runner.recorded(runner.layer({}), (row.workload,), size)
        memories = [record["memory"], *(point["memory"] for point in record["timeline"])]
        own = max(memory["clqmem_bytes"] for memory in memories)
        resident = sample.resident_bytes - bare.resident_bytes
        text = (f"{size:>11,}: own {own / MIB:.1f} MiB, resident {resident / MIB:+.1f} MiB, "
                f"record {record_bytes / 1024:.0f} KiB")
        if row.most_bytes:
            met = max(own, resident) <= row.most_bytes
            text += f"  {row.most_bytes // MIB} MiB {'met' if met else 'MISSED'}"
        elif before:
            level = own <= LEVEL * before[0] and record_bytes <= LEVEL * before[1]
            text += "  level" if level else "  rising"
        before = (own, record_bytes)
        yield {"tool": "clqmem", "text": text + ("  (simulated)" if row.scripted else ""),
               "size": size, "own_bytes": own, "resident_bytes": resident,
               "record_bytes": record_bytes}


def measure(runner: Runner, row: Row, options: argparse.Namespace) -> Iterator[Result]:
    if isinstance(row, MemoryRow):
        return measure_memory(runner, row, options.shrink)
    if isinstance(row, FlatRow):
        return measure_flat(runner, row, options)
    if isinstance(row, ClockRow):
        return measure_clock(runner, row, options.pairs)
    if isinstance(row, IdleRow):
        return measure_idle(runner, row, options)
    if row.driver:
        runner = dataclasses.replace(runner, driver=driver_environment(row.driver, runner.build))
    if options.gate:
        return measure_gate(runner, row, options.shrink)
    if options.instructions:
        return measure_instructions(runner, row, options)
    return measure_time(runner, row, options)


def peer(text: str) -> Tool:
    name, _, command = text.partition("=")
    if not name or not command.strip():
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=COMMAND")
    return Tool(name, tuple(shlex.split(command)))


def cores(text: str) -> set[int]:
    chosen = {int(core) for core in text.split(",")}
    if not chosen <= os.sched_getaffinity(0):
        raise argparse.ArgumentTypeError(f"this process has only {sorted(os.sched_getaffinity(0))}")
    return chosen


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="rows:\n" + "\n".join(f"  {row.name:<24} {row.about}" for row in ROWS))
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help="names or patterns such as 'beside-*' (all)")
    add("--build", type=Path, default=os.environ.get("CLQMEM_BUILD", "build"),
        help="the build tree ($CLQMEM_BUILD, or build)")
    add("--driver", help=f"pocl, rusticl, scripted, a stand-in ({', '.join(STANDINS)}), or a "
        "value for OCL_ICD_VENDORS (the first platform; pocl with --instructions or --gate)")
    add("--pairs", type=int, default=60, help="pairs of runs for each row (60)")
    add("--seconds", type=float, default=0.2, help="length of each timed loop (0.2)")
    add("--shrink", type=int, default=1, metavar="N",
        help="divide the sizes of the rows that have them, and counted runs, by N")
    add("--cores", type=cores, metavar="N,...", help="pin all runs to these")
    add("--peer", type=peer, action="append", default=[], metavar="NAME=COMMAND",
        help="also time the work with COMMAND before it, such as heaptrack=heaptrack")
    add("--instructions", action="store_true", help="count with callgrind, in place of timing")
    add("--gate", action="store_true", help="fail if a count is a tenth above the one in rows.py")
    add("--json", type=Path, metavar="FILE", help="also write every measurement here")
    options = parser.parse_args()
    for name in ("pairs", "seconds", "shrink"):
        if not getattr(options, name) > 0:
            parser.error(f"--{name} must be above 0")
    for pattern in options.rows:
        if not fnmatch.filter((row.name for row in ROWS), pattern):
            parser.error(f"no row is called {pattern}; --help lists them")
    if not (options.build / "tests/bench/enqueue").exists():
        parser.error(f"{options.build} is not a build tree with tests; name one with --build")
    options.instructions |= options.gate
    counted = [row.name for row in TIME_ROWS if row.counted or not options.gate]
    patterns = options.rows or (counted if options.instructions else ["*"])
    options.rows = [row for row in ROWS if any(fnmatch.fnmatch(row.name, p) for p in patterns)]
    options.build = options.build.resolve()
    options.driver = options.driver or ("pocl" if options.instructions else "")
    try:
        options.environment = driver_environment(options.driver, options.build)
    except Unavailable as reason:
        parser.error(str(reason))
    return options


def main() -> int:
    options = parse_options()
    results, status = [], 0
    if options.cores:
        os.sched_setaffinity(0, options.cores)
    print(f"driver: {options.driver or 'the first platform'}"
          + (" (simulated)" if options.driver in SIMULATED else "")
          + ("" if options.instructions else f"; {options.pairs} pairs of {options.seconds} s"))
    with tempfile.TemporaryDirectory(prefix="clqmem-bench-") as scratch:
        runner = Runner(options.build, Path(scratch), options.environment)
        for row in options.rows:
            try:
                for result in measure(runner, row, options):
                    print(f"{row.name:<24} {result['tool']:<10} {result.pop('text')}"
                          + ("  (stand-in)" if getattr(row, "driver", "") in STANDINS else ""),
                          flush=True)
                    status = max(status, result.get("has_risen", False))
                    results.append({"row": row.name, **result})
            except Unavailable as reason:
                print(f"{row.name:<24} skipped: {reason}", flush=True)
            except BenchError as error:
                print(f"bench: {row.name}: {error}", file=sys.stderr, flush=True)
                status = 2
    if options.json:
        options.json.write_text(json.dumps(results, indent=1) + "\n")
    return status


if __name__ == "__main__":
    sys.exit(main())
