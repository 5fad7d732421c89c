"""What the benchmark measures, and the target of each row."""

from dataclasses import dataclass, field
from typing import Optional, Union

MIB = 1 << 20
STANDINS = ("rocm", "intel-integrated", "intel-discrete")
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
    driver: str = ""  # in place of the one that was asked for
    instructions: Optional[int] = None  # the target on PoCL
    counted_units: int = 51_200  # in the shorter of the two runs under callgrind
    counted: Optional[int] = None  # for --gate: on PoCL 3.1 with gcc 12, less what goes by time


@dataclass(frozen=True)
class MemoryRow:
    name: str
    about: str
    workload: str
    sizes: tuple[int, ...]
    most_bytes: Optional[int] = None  # without it, the target is to level off
    scripted: bool = False


@dataclass(frozen=True)
class FlatRow:
    """The time of a unit at the larger size, over that at the smaller."""
    name: str
    about: str
    workload: str
    sizes: tuple[int, int]
    target: float = 1.25


@dataclass(frozen=True)
class ClockRow:
    """A time in the record's first queue, over what the program measured in the same run."""
    name: str
    about: str
    command: tuple[str, ...]  # a program of tests/programs, and its arguments
    figures: tuple[tuple[str, str], ...]  # the queue's field, and the program's name for it
    driver: str = ""  # where it has a meaning on only one
    environment: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class IdleRow:
    """The share of a core that the layer adds to a process that sleeps."""
    name: str
    about: str
    queues: int
    target: float


Row = Union[TimeRow, FlatRow, ClockRow, MemoryRow, IdleRow]

WAIT_TIMES = (("wait_ns", "wall_ns"), ("wait_cpu_ns", "cpu_ns"))
TIMING = {"CLQMEM_TIMING": "1"}
SIZES = (("4k", 4096), ("1m", MIB))

TIME_ROWS = [
    TimeRow("noise", "bare against bare", ("launch",), layered=False),
    TimeRow("launch", "empty kernels, a finish every 256", ("launch",), 1.03, instructions=500,
            counted=461),
    TimeRow("vector", "the same, from a function with a cl_float16 local", ("vector",), 1.03,
            instructions=500, counted=461),
    TimeRow("events", "the same, setting arguments and taking events", ("events",), 1.06,
            instructions=900),
    TimeRow("threads", "events, from eight threads with a queue each", ("threads",), 1.04),
    TimeRow("shared", "events, from eight threads on one queue", ("threads", "shared=1"), 1.04),
    *(TimeRow(f"{work}-{driver}", f"{work}, on that driver over its stand-in", (work,),
              driver=driver) for driver in STANDINS for work in ("launch", "events")),
    *(TimeRow(f"buffer-{name}", f"make, use and release a buffer of {size:,} bytes",
              ("buffers", f"bytes={size}"), 1.15, least_units=256, instructions=3500,
              counted_units=6400, counted=3320 if size == 4096 else None) for name, size in SIZES),
    *(TimeRow(f"pyopencl-{name}", f"buffer-{name} from pyopencl", ("pyopencl", str(size)), 1.10,
              least_units=256) for name, size in SIZES),
    *(TimeRow(f"beside-{depth}", f"a finish every 4, beside a queue {depth:,} deep",
              ("beside", f"depth={depth}"), 1.10) for depth in (0, DEEP // 8, DEEP)),
    TimeRow("malloc", "the program's own malloc and free", ("malloc",), 1.02),
    TimeRow("new", "the program's own new and delete", ("new",), 1.02),
    *(TimeRow(f"heap-{how}", f"{how} with CLQMEM_HEAP=1", (how,), 1.05, {"CLQMEM_HEAP": "1"})
      for how in ("malloc", "new")),
    TimeRow("gemm", "CLBlast's SGEMM, 256 by 256", ("gemm",), least_units=2),
    TimeRow("opencv", "OpenCV's UMat: blur, add and threshold", ("opencv",), least_units=2),
    TimeRow("startup", "a whole process that launches one kernel", ("launch",), 10,
            whole_process=True, most_units=1),
    TimeRow("limit", "a device-bound loop that pins buffers, CLQMEM_LIMIT=32M", ("device",),
            1 / 0.95, {"CLQMEM_LIMIT": "32M"}, least_units=100, most_units=500),
    *(TimeRow(f"timing-beside-{depth}", f"beside-{depth} with CLQMEM_TIMING=1",
              ("beside", f"depth={depth}"), settings=TIMING) for depth in (0, DEEP)),
    *(TimeRow(f"timing-onto-{depth}", f"launches onto a queue {depth:,} deep, CLQMEM_TIMING=1",
              ("onto", f"depth={depth}"), settings=TIMING, most_units=10_000)
      for depth in (0, DEEP)),
]

FLAT_ROWS = [
    FlatRow("flat-user-event", "setting a user event beside 10,000 queues, against 10",
            "user_events", (10, 10_000)),
    FlatRow("flat-references", "an event's reference count at depth 500,000, against 1,000",
            "references", (1_000, 500_000)),
]

CLOCK_ROWS = [
    *(ClockRow(f"clock-{how}", f"wall and CPU time in {call}, against the program's clock",
               ("measure", "waiting", f"by_{how}=1"), WAIT_TIMES)
      for how, call in (("finish", "clFinish"), ("event", "clWaitForEvents"), ("read", "a read"))),
    ClockRow("clock-spin", "the same in clFinish, on a driver that spins", ("measure", "waiting"),
             WAIT_TIMES, "scripted", {"SCRIPTED_SPIN": "1"}),
    ClockRow("clock-enqueue", "time blocked in enqueues, on Intel's integrated stand-in",
             ("passive", "launches", "count=1500", "timed=1"),
             (("enqueue_blocked_ns", "enqueue_ns"),), "intel-integrated",
             {"STANDIN_KERNEL_US": "1000"}),
]

MEMORY_ROWS = [
    MemoryRow("pending", "commands pending", "onto", (1_000_000,), 16 * MIB),
    MemoryRow("commands", "commands in all", "launch", (1_000_000, 10_000_000, 100_000_000),
              scripted=True),
    MemoryRow("queues", "short-lived queues", "queues", (1_000, 10_000, 100_000), scripted=True),
]

IDLE_ROW = IdleRow("idle", "a process with 10,000 queues that sleeps", 10_000, 0.002)

ROWS: list[Row] = [*TIME_ROWS, IDLE_ROW, *FLAT_ROWS, *CLOCK_ROWS, *MEMORY_ROWS]
