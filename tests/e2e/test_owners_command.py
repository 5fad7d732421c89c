"""Owners from a real run, as the command shows them; and Python's ways of leaking and ending."""
import importlib.util
import json
import re
import subprocess
import sys

from pytest import approx

from checks import the_warning
from drivers import SOURCE, scripted
from harness import CLQMEM, MIB, need
from owned import GROWING, LINES, adding_up, owned
from records import clqmem, prose

PRELUDE = """\
import gc, multiprocessing, numpy, pyopencl as cl
def open_queue():
    return cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
def filled(queue, size):
    buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, size)
    cl.enqueue_copy(queue, buffer, numpy.zeros(4))
    return buffer
"""
COLLECTED = """\
queue = open_queue()
kernel = cl.Program(queue.context, "kernel void bump(global int *n) { ++*n; }").build().bump
gc.disable()
for step in range(100):
    result = [filled(queue, 4 << 20)]
    result.append(result)
    kernel(queue, (1,), None, result[0])
    if step % 30 == 29:
        gc.collect()
"""
WORKER = """\
def work():
    queue = open_queue()
    buffer = filled(queue, 50 << 20)
    for _ in range(499):
        cl.enqueue_marker(queue)
    queue.finish()
worker = multiprocessing.get_context("fork").Process(target=work)
worker.start()
worker.join()
"""


def under_the_command(run, *command, **options):
    path = run.folder / "kept.json"
    result = run(CLQMEM, "run", "-o", path, "--", *command, layer=False, **options)
    result.record_path = path
    return result


def python(run, body):
    need(importlib.util.find_spec("pyopencl"), "python3-pyopencl")
    (run.folder / "job.py").write_text(PRELUDE + body)
    return under_the_command(run, sys.executable, "job.py", env={"XDG_CACHE_HOME": run.folder})


def check_current(result):
    record = adding_up(result.record)
    assert record["complete"] and "killed" not in result.stderr
    assert result.queue["commands"] == 500
    assert record["devices"][0]["largest_bytes"] == 50 * MIB


def test_a_process_that_ends_by_underscore_exit_leaves_a_current_record(run):
    check_current(under_the_command(run, GROWING, "ends-abruptly", status=3))


def test_so_does_a_forked_python_worker(run):
    check_current(python(run, WORKER))


def test_python_s_collector_gets_advice_in_python(run):
    warning = the_warning(python(run, COLLECTED), "object-leak")
    assert "late and in bursts" in warning["message"]
    assert "gc.collect()" in warning["fix"] and "clRelease" not in warning["fix"]
    assert [frame["line"] for frame in warning["sites"][0]["frames"] if frame["line"]] == [5, 12]


def line_of(file, text):
    lines = (SOURCE / "tests/programs/owners" / file).read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if text in line]
    return f"{file}:{number}"


def test_two_moments_of_a_service_differ_in_the_line_that_leaks(run):
    service = run.start(GROWING, "service", stdin=subprocess.PIPE)

    def moment(rounds, served):
        def is_current(result):
            return result.record_path.exists() and result.queue["commands"] == 2 * served + 1 and (
                result.queue["depth"] == 0)

        service.process.stdin.write(b"\n" * rounds)
        service.process.stdin.flush()
        record = service.wait_for(is_current, f"{served} requests").record
        assert owned(record, "session", "device") == served * 64 * 1024
        path = run.folder / f"after-{served}.json"
        path.write_text(json.dumps(record))
        return path

    text = prose(clqmem("diff", moment(1, 100), moment(2, 300)).stdout)
    print(text)
    assert text.startswith("clqmem: two moments of one process")
    assert re.search(r"where \+12\.\d MiB \+[\d.]+ \w+/s ", text)
    assert line_of("growing.c", "64 * KIB, NULL") in text
    assert line_of("growing.c", "4 * MIB, NULL") not in text


def test_a_record_of_ten_thousand_lines_opens(run):
    result = under_the_command(run, LINES, "many-sites", driver=scripted())
    assert "in last_line" in result.prose and "80.1 MiB 20 buffers" in result.prose
    left = re.search(r"not released at exit: 10,001 buffers \(([\d.]+) MiB\)", result.prose)
    assert float(left[1]) * MIB == approx(sum(range(4096, 14096)), rel=0.01)


def test_the_peak_s_owners_are_told_apart_beyond_a_shared_helper(run):
    result = under_the_command(run, LINES, "peak", driver=scripted(buffers="device"))
    made = line_of("work.c", "made = clCreateBuffer(")
    assert re.search(r"device .*: 56\.0 MiB of 1\.0 GiB at its peak", result.prose)
    assert re.search(f"56.0 MiB 2 buffers {made}.* "
                     f"48.0 MiB 1 buffer from {line_of('lines.c', 'used(48 * MIB)')} in passing "
                     f"8.0 MiB 1 buffer from {line_of('lines.c', 'used(8 * MIB)')} ", result.prose)
