"""Usage: python_stacks.py PROBE EXTENSION

Compares the stacks that the layer reads with the interpreter's own, and prints how many.
"""
import asyncio
import ctypes
import json
import os
import sys
import threading

probe = ctypes.CDLL(sys.argv[1])
probe.probe_describe.restype = ctypes.c_char_p
CAPTURES = probe.probe_capture, ctypes.PyDLL(sys.argv[1]).probe_capture  # drops the GIL; holds it
compared = []
describing = threading.Lock()


def frames_of(site):
    with describing:
        return [line.split("\t") for line in os.fsdecode(probe.probe_describe(site)).splitlines()]


def truth():
    frame, frames = sys._getframe(1), []
    while frame:
        frames.append([frame.f_code.co_filename, str(frame.f_lineno), frame.f_code.co_name])
        frame = frame.f_back
    return frames


def check(*_):
    for capture in CAPTURES:
        site, expected = capture(), truth()
        frames = frames_of(site)
        assert [frame[1:4] for frame in frames] == expected[:64], (frames, expected)
        assert probe.probe_is_python(site)
        compared.append(site)
    return frames


def recurse(depth):
    return recurse(depth - 1) if depth else check()


def generate():
    yield check()
    yield from [check() for _ in range(2)]


async def wait():
    await asyncio.sleep(0)
    check()


class Thing:
    def __init__(self):
        check()

    @property
    def value(self):
        try:
            raise ValueError
        except ValueError:
            return max(
                len(check()),
                len(check()),
            )


def shapes():
    recurse(3)
    list(generate())
    return Thing().value


def repeat(times):
    """Often enough for the interpreter to specialise the calls."""
    for _ in range(times):
        shapes()


def run_source(source, file):
    exec(compile(source, file, "exec"), {"check": check})


def capture_for_ever():
    while True:
        probe.probe_capture()


repeat(2)
sites = set(compared)
repeat(100)
assert len(set(compared)) == 2 * len(sites)
recurse(200)
asyncio.run(wait())

# Long steps of lines and of offsets, in both directions.
run_source("".join(f"x = [{'len([]), ' * (7 * n)}]" + "\n" * (1 + 23 * n) + "max(0,\n\n"
                   "    len(check()))\n" for n in range(40)), "long.py")
for name in "café", "задача", "𠮷":
    run_source(f"def {name}():\n    check()\n{name}()", f"/{name}/\udcff.py")

# Each of these is freed before the next is made, which then takes its addresses.
for number in range(300):
    run_source("\n" * (number % 3) + "check()", f"made-{number // 3:03}.py")

# Without a GIL, each thread runs its own copy of the instructions.
before = len(compared)
threads = [threading.Thread(target=repeat, args=(20,)) for _ in range(3)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
assert len(compared) - before == 3 * 20 * 14

# The standard library is a library, and this file is not.
found = []
json.loads("{}", object_hook=lambda _: found.extend(check()))
assert all((frame[4] == "0") == (frame[1] == __file__) for frame in found), found
assert any(frame[4] == "1" for frame in found)

# An extension's native frames come first, and the interpreter's are left out.
site, expected = ctypes.CDLL(sys.argv[2]).extension(probe.probe_capture), truth()
native, *rest = frames_of(site)
assert (native[0], native[3], native[4]) == (sys.argv[2], "extension", "0")
assert [frame[1:4] for frame in rest] == expected

# The interpreter ends under these.
for _ in range(2):
    threading.Thread(target=capture_for_ever, daemon=True).start()
print(f"compared={len(compared)}")
