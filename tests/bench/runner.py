"""Runs one workload, bare or under a tool, and reads what it reports.

A workload is given a number of units. It prints loop_ns=, the time of its steady loop, and
resident_bytes=, its anonymous resident memory at the end of that loop.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Sequence

from profiles import Counts, read_profiles

RECORD = "record.json"
PROGRAMS = {"gemm": "gemm", "malloc": "allocate", "new": "allocate", "user_events": "flat",
            "references": "flat"}
SCRIPTS = {"opencv": "umat.py", "pyopencl": "buffers.py"}


class BenchError(Exception):
    """A row cannot be measured."""


class Unavailable(BenchError):
    """What a row needs is not installed."""


@dataclass(frozen=True)
class Tool:
    name: str
    prefix: tuple[str, ...] = ()
    environment: dict[str, str] = field(default_factory=dict)

    def plus(self, **environment: str) -> "Tool":
        return Tool(self.name, self.prefix, {**self.environment, **environment})


@dataclass(frozen=True)
class Sample:
    loop_ns: int
    resident_bytes: int
    process_ns: int


@dataclass(frozen=True)
class Runner:
    build: Path
    scratch: Path
    driver: dict[str, str]

    def layer(self, settings: dict[str, str]) -> Tool:
        return Tool("clqmem", (), {"OPENCL_LAYERS": str(self.build / "layer/libclqmem.so"),
                                   **settings})

    def floor(self) -> Tool:
        return Tool("floor", (), {"OPENCL_LAYERS": str(self.build / "tests/bench/libnothing.so")})

    def command(self, workload: Sequence[str], units: int) -> list[str]:
        if workload[0] in SCRIPTS:
            script = Path(__file__).with_name(SCRIPTS[workload[0]])
            return [sys.executable, str(script), str(units), *workload[1:]]
        program = self.build / "tests/bench" / PROGRAMS.get(workload[0], "enqueue")
        if not program.exists():
            raise Unavailable(f"{program} was not built")
        return [str(program), *workload, f"units={units}"]

    def facts(self, tool: Tool, command: Sequence[str], wanted: Sequence[str]) -> list[int]:
        """Runs a command, and gives the `wanted` ones of its name=number lines."""
        inherited = {name: value for name, value in os.environ.items()
                     if name != "OPENCL_LAYERS" and not name.startswith("CLQMEM_")}
        command = [*tool.prefix, *command]
        try:
            done = subprocess.run(command, env={**inherited, **self.driver, **tool.environment},
                                  cwd=self.scratch, capture_output=True, errors="replace")
        except OSError as error:
            raise BenchError(f"cannot run {command[0]}: {error.strerror}") from error
        if done.returncode == os.EX_UNAVAILABLE:
            raise Unavailable(done.stderr.strip())
        found = dict(re.findall(r"^(\w+)=(\d+)$", done.stdout, re.MULTILINE))
        if done.returncode != 0 or not found.keys() >= set(wanted):
            raise BenchError(f"{' '.join(command)} ended with status {done.returncode} "
                             f"({tool.name}):\n{done.stderr[-2000:]}")
        return [int(found[name]) for name in wanted]

    def run(self, tool: Tool, workload: Sequence[str], units: int) -> Sample:
        command = self.command(workload, units)
        started = time.perf_counter_ns()
        loop_ns, resident_bytes = self.facts(tool, command, ("loop_ns", "resident_bytes"))
        return Sample(loop_ns, resident_bytes, time.perf_counter_ns() - started)

    def recording(self, layer: Tool) -> Tool:
        """The layer, set to leave the record that `record` reads."""
        path = self.scratch / RECORD
        path.unlink(missing_ok=True)
        return layer.plus(CLQMEM_OUTPUT=str(path))

    def record(self) -> dict[str, Any]:
        if not (self.scratch / RECORD).exists():
            raise BenchError("the layer wrote no record, so it did not load; "
                             "`clqmem doctor` says why")
        record: dict[str, Any] = json.loads((self.scratch / RECORD).read_text())
        return record

    def recorded(self, layer: Tool, workload: Sequence[str],
                 units: int) -> tuple[Sample, dict[str, Any], int]:
        """Also gives the record and its size, which prove that the layer was loaded."""
        sample = self.run(self.recording(layer), workload, units)
        return sample, self.record(), (self.scratch / RECORD).stat().st_size

    def instructions(self, tool: Tool, workload: Sequence[str], units: int) -> Counts:
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            # Unless threads take turns, one of PoCL's can spin for billions of instructions while
            # the thread that it waits for never runs.
            prefix = (*tool.prefix, "valgrind", "--tool=callgrind", "--separate-threads=yes",
                      "--fair-sched=yes", f"--callgrind-out-file={folder}/profile")
            self.run(Tool(tool.name, prefix, tool.environment), workload, units)
            return read_profiles(Path(folder).iterdir())
