#!/usr/bin/python3
"""Usage: tests/bench/card.py BUILD

On an NVIDIA card, compares a device's peak with what NVML tells the program itself: under
`clqmem run`, and by the model with OPENCL_LAYERS alone. The environment chooses the loader and
the driver.
"""
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

MIB = 1 << 20
PROGRAMS = {
    "An idle context": "contexts",
    "Four contexts": "contexts count=4",
    "A 16 KiB stack frame": "stack",
    "200 buffers of 2 MiB + 1 byte": "buffers",
    "1,000 of 1 MiB, half released, then 200 of 2 MiB": "holes then=200",
    "20,000 buffers of 64 bytes": "buffers count=20000 bytes=64",
    "2,000 small images": "images",
    "100 SVM allocations": "svm",
    "101 programs, one with printf": "programs",
    "200 queues": "queues",
    "3,000 random steps": "mix",
}


def measure(command: list[Any], record: Path, **settings: Any) -> tuple[int, dict[str, Any]]:
    """Gives NVML's figure and the record."""
    env = {**os.environ, **{name: str(value) for name, value in settings.items()}}
    output = subprocess.run(command, env=env, check=True, capture_output=True, text=True).stdout
    return int(re.findall(r"truth=(\d+)", output)[0]), json.loads(record.read_text())


def main(build: Path, record: Path) -> None:
    print("| Program | NVML | `clqmem run` | Of it, `driver` | The model alone | Asked for |")
    print("|---|---|---|---|---|---|")
    for name, words in PROGRAMS.items():
        program = [build / "tests/programs/card", *words.split()]
        command = build / "src/cli/clqmem"
        truth, run = measure([command, "run", "-o", record, "--", *program], record)
        _, alone = measure(program, record, OPENCL_LAYERS=build / "layer/libclqmem.so",
                           CLQMEM_OUTPUT=record)
        (device,) = run["devices"]
        if device["basis"] != "measured":
            sys.exit(f"not measured: {device['unmeasured']}")
        rest = sum(owner["peak_bytes"] for owner in run["owners"]
                   if (owner["place"], owner["cause"]) == ("device", "driver"))
        figures = (truth, device["peak_bytes"], rest, alone["devices"][0]["peak_bytes"],
                   device["needed_bytes"])
        print(f"| {name} |", " | ".join(f"{each / MIB:,.0f}" for each in figures), "|", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve(), Path(folder, "record.json"))
