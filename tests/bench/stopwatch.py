"""What a Python workload prints, as runner.py describes it."""

import re
import time
from pathlib import Path
from typing import Callable


def report(work: Callable[[int], None], units: int) -> None:
    work(2)
    started = time.perf_counter_ns()
    work(units)
    elapsed = time.perf_counter_ns() - started
    resident = re.findall(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    print(f"loop_ns={elapsed}\nresident_bytes={int(resident) * 1024}")
