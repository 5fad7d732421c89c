"""A healthy user of pyopencl's arrays; with the argument `pool`, also of its memory pool."""
import sys

import numpy
import pyopencl
import pyopencl.array
import pyopencl.tools

context = pyopencl.Context(pyopencl.get_platforms()[0].get_devices()[:1])
queue = pyopencl.CommandQueue(context)
allocator = None
if "pool" in sys.argv:
    allocator = pyopencl.tools.MemoryPool(pyopencl.tools.ImmediateAllocator(queue))
values = numpy.arange(1 << 16, dtype=numpy.int32)
total = pyopencl.array.zeros(queue, values.shape, values.dtype, allocator=allocator)
for step in range(600):
    total = total + 2 * pyopencl.array.to_device(queue, values, allocator=allocator)
    if step % 20 == 19:
        assert numpy.array_equal(total.get(), 2 * (step + 1) * values)
print(f"sum={total.get().sum()}")
