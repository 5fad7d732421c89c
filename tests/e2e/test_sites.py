"""Call sites name the program's own code; names and phases reach the report."""
import importlib.util
import sys

from pytest import approx

from checks import assert_healthy, functions, source_line, the_warning
from drivers import scripted
from harness import need, program, sample

PYTHON_PROGRAM = """\
import numpy
import pyopencl as cl


def step(queue, kernel, cells):
    kernel(queue, (1,), None, cells)


context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
kernel = cl.Program(context, "kernel void increment(global int *n) { ++*n; }").build().increment
cells = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=numpy.zeros(1, numpy.int32))
for _ in range(10000):
    step(queue, kernel, cells)
queue.finish()
"""


def test_a_helper_is_shown_with_its_callers_ranked_by_bytes(run):
    result = run(program("sites"), driver=scripted())
    busy, rare = the_warning(result, "unflushed-batch")["sites"]
    assert functions(busy)[:3] == ["helper", "busy_caller", "main"]
    assert functions(rare)[:3] == ["helper", "rare_caller", "main"]
    assert "the busy call" in source_line(busy["frames"][1])
    assert busy["count"] / (busy["count"] + rare["count"]) == approx(0.75, abs=0.12)
    assert busy["bytes"] > rare["bytes"]
    assert "busy_caller" in result.stderr and "addr2line" in result.stderr


def test_the_cpp_bindings_are_passed_over(run):
    need(program("bindings").exists(), "g++ or opencl-clhpp-headers")
    (site,) = run(program("bindings")).record["sites"]
    assert "submit" in functions(site)[0]
    assert "the launch" in source_line(site["frames"][0])


def test_a_python_program_gets_its_own_lines(run, tmp_path):
    need(importlib.util.find_spec("pyopencl"), "python3-pyopencl")
    script = tmp_path / "my job.py"
    script.write_text(PYTHON_PROGRAM)
    result = run(sys.executable, script, env={"XDG_CACHE_HOME": tmp_path})
    (site,) = the_warning(result, "unflushed-batch")["sites"]
    frames = [(frame["file"], frame["line"], frame["function"]) for frame in site["frames"]]
    assert frames[:2] == [(str(script), 6, "step"), (str(script), 14, "<module>")]
    assert "my job.py:6" in result.prose


def test_a_warning_carries_its_queue_s_name_and_its_phase(run):
    result = run(sample("batched-job"), "--count", 12000)
    assert the_warning(result, "unflushed-batch")["phase"] == "analyse"
    assert result.queue["name"] == "pitch"
    commands = {phase["name"]: phase["commands"] for phase in result.record["phases"]}
    assert commands == {"set up": 0, "analyse": 12000, "check": 0}
    assert "pitch" in result.stderr and "analyse" in result.stderr


def test_phases_of_one_name_add_up_and_names_stay_text(run):
    result = run(program("commands"), "labelled")
    phases = {phase["name"]: (phase["entered"], phase["commands"])
              for phase in result.record["phases"]}
    assert phases == {"short": (3, 3), "long": (3, 300)}
    assert result.queue["name"].startswith('upload \x1b[31m"')
    assert result.queue["name"].endswith("01234567")  # the 63rd byte
    assert "upload" in result.stderr and "\x1b" not in result.stderr
    assert_healthy(result)


def test_the_header_does_nothing_without_the_layer(run):
    for layers in None, "/no/such/layer.so":
        result = run(program("commands"), "labelled", layer=False, env={"OPENCL_LAYERS": layers})
        assert (result.facts["accepted"], result.stderr) == (303, "")
