"""What the benchmark measures, and the target of each row."""

from dataclasses import dataclass, field
from typing import Optional

MIB = 1 << 20
DEEP = 56_000


@dataclass(frozen=True)
class TimeRow:
    name: str
    about: str
    workload: tuple[str, ...]
    target: Optional[float] = None  # a ratio; added milliseconds where whole_process is set
    settings: dict[str, str] = field(default_factory=dict)
    layered: bool = True
    whole_process: bool = False
    least_units: int = 2048
    most_units: int = 1 << 40  # for work that takes memory in proportion


@dataclass(frozen=True)
class MemoryRow:
    name: str
    about: str
    workload: str
    sizes: tuple[int, ...]
    most_bytes: Optional[int] = None  # without it, the target is to level off
    scripted: bool = False


TIMING = {"CLQMEM_TIMING": "1"}

TIME_ROWS = [
    TimeRow("noise", "bare against bare", ("launch",), layered=False),
    TimeRow("launch", "empty kernels, a finish every 256", ("launch",), 1.05),
    TimeRow("events", "the same, setting arguments and taking events", ("events",), 1.08),
    TimeRow("threads", "events, from eight threads with a queue each", ("threads",), 1.08),
    TimeRow("shared", "events, from eight threads on one queue", ("threads", "shared=1"), 1.08),
    *(TimeRow(f"beside-{depth}", f"a finish every 4, beside a queue {depth:,} deep",
              ("beside", f"depth={depth}"), 1.10) for depth in (0, DEEP // 8, DEEP)),
    TimeRow("malloc", "the program's own malloc and free", ("malloc",), 1.02),
    TimeRow("new", "the program's own new and delete", ("new",), 1.02),
    TimeRow("gemm", "CLBlast's SGEMM, 256 by 256", ("gemm",), least_units=2),
    TimeRow("opencv", "OpenCV's UMat: blur, add and threshold", ("opencv",), least_units=2),
    TimeRow("startup", "a whole process that launches one kernel", ("launch",), 20,
            whole_process=True, most_units=1),
    TimeRow("limit", "a device-bound loop that pins buffers, CLQMEM_LIMIT=32M", ("device",),
            1 / 0.95, {"CLQMEM_LIMIT": "32M"}, least_units=100, most_units=500),
    *(TimeRow(f"timing-beside-{depth}", f"beside-{depth} with CLQMEM_TIMING=1",
              ("beside", f"depth={depth}"), settings=TIMING) for depth in (0, DEEP)),
    *(TimeRow(f"timing-onto-{depth}", f"launches onto a queue {depth:,} deep, CLQMEM_TIMING=1",
              ("onto", f"depth={depth}"), settings=TIMING, most_units=10_000)
      for depth in (0, DEEP)),
]

MEMORY_ROWS = [
    MemoryRow("pending", "commands pending", "onto", (1_000_000,), 16 * MIB),
    MemoryRow("commands", "commands in all", "launch", (1_000_000, 10_000_000, 100_000_000),
              scripted=True),
    MemoryRow("queues", "short-lived queues", "queues", (1_000, 10_000, 100_000), scripted=True),
]
