"""Usage: buffers.py UNITS BYTES. The `buffers` workload of enqueue.c, from pyopencl."""

import importlib
import os
import sys

from stopwatch import report

BATCH = 16


def main() -> int:
    try:
        cl = importlib.import_module("pyopencl")
    except ImportError as error:
        print(f"{sys.executable} has no {error.name}", file=sys.stderr)
        return os.EX_UNAVAILABLE
    units, size = map(int, sys.argv[1:])
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context)
    kernel = cl.Program(context, "kernel void empty(global uint *cells) {}").build().empty

    def churn(count: int) -> None:
        for left in reversed(range(count)):
            kernel(queue, (1,), None, cl.Buffer(context, cl.mem_flags.READ_WRITE, size))
            if left % BATCH == 0:
                queue.finish()

    report(churn, units)
    return 0


if __name__ == "__main__":
    sys.exit(main())
