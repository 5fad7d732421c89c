"""The clqmem package, with real pyopencl."""
import importlib.util
import json
import shutil
import sys
from pathlib import Path

import pytest

from harness import LAYER, MIB, need_command
from loading import LAYERLESS, LOADING, clqmem
from python_package import PACKAGE, WITH_QUEUE, python, script, snapshot_after, write_job

ENABLE = "clqmem.enable()"
TRY_TO_ENABLE = """
    import os
    try:
        clqmem.enable()
    except clqmem.Error as error:
        print(error, os.environ.get("OPENCL_LAYERS"))
"""
LOADED = """
    def loaded(word):
        return sorted({line.split()[-1] for line in open("/proc/self/maps") if word in line})
"""
LABELS = """
    clqmem.name_queue(queue, "upload")
    buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4 << 20)
    clqmem.name_buffer(buffer, "weights")
    with clqmem.phase("copy"):
        cl.enqueue_copy(queue, buffer, np.zeros(1 << 20, np.int32))
"""


def check_labels(record):
    assert record["queues"][0]["name"] == "upload"
    owner = next(owner for owner in record["owners"]
                 if (owner["name"], owner["place"]) == ("weights", "device"))
    assert owner["peak_bytes"] == 4 * MIB and owner["site"]["frames"][0]["file"].endswith("job.py")
    assert {phase["name"]: phase["commands"] for phase in record["phases"]}["copy"] == 1


def test_without_the_layer_the_calls_do_nothing(run):
    result = script(run, LOADED, """
        clqmem.phase("early")
        clqmem.name_queue(1, "none")
        assert clqmem.snapshot() is None and loaded("OpenCL") == []
    """, WITH_QUEUE, LABELS, "assert clqmem.snapshot() is None and loaded('clqmem') == []")
    assert "clqmem" not in result.stderr


@pytest.mark.parametrize("before", ["", "import pyopencl", ENABLE])
def test_enable_switches_the_layer_on(run, driver, before):
    check_labels(snapshot_after(run, before, ENABLE, WITH_QUEUE, ENABLE, LABELS))


def test_enable_and_snapshot_leave_the_first_call_to_the_program(run):
    result = script(run, LOADED, ENABLE, "print(clqmem.snapshot(), loaded('libpocl'))", WITH_QUEUE)
    assert result.stdout == "None []\n"
    assert "clqmem" in result.stderr


def test_under_clqmem_run_a_phase_may_come_before_pyopencl(run):
    job = write_job(run, "clqmem.phase('start')", WITH_QUEUE, LABELS, ENABLE)
    result = clqmem(run, "run", "-o", "out.json", sys.executable, job, env={"PYTHONPATH": PACKAGE})
    check_labels(result.record)
    assert [mark["name"] for mark in result.record["marks"]] == ["start", "copy", "start"]


def test_enable_keeps_other_layers(run):
    other = LOADING / "libother_layer.so"
    result = script(run, ENABLE, "import os; print(os.environ['OPENCL_LAYERS'])", WITH_QUEUE,
                    "assert clqmem.snapshot()",
                    env={"OPENCL_LAYERS": f"{other}:/gone/libclqmem.so"})
    assert f"{LAYER.resolve()}:{other}\n" in result.stdout


@pytest.mark.drivers("pocl", "rusticl", "oclgrind", "scripted")
def test_enable_says_when_it_is_too_late(run, driver):
    result = script(run, "import pyopencl; pyopencl.get_platforms()", TRY_TO_ENABLE,
                    "clqmem.phase('late')", "assert clqmem.snapshot() is None")
    assert result.stdout.startswith("it is too late") and result.stdout.endswith(" None\n")


def test_enable_names_a_loader_that_ignores_layers(run):
    result = script(run, f"import ctypes; ctypes.CDLL('{LAYERLESS}')", TRY_TO_ENABLE)
    assert f"{LAYERLESS} ignores layers" in result.stdout and "clqmem run" in result.stdout


@pytest.mark.parametrize("content, reason", [(None, "is not at"), ("damaged", "cannot be opened")])
def test_enable_says_that_the_layer_is_missing(run, content, reason):
    package = shutil.copytree(PACKAGE / "clqmem", run.folder / "tree/python/clqmem")
    (package / "installed.txt").write_text(f"{package}\n{run.folder}/lib\n")
    if content:
        (run.folder / "lib").mkdir()
        (run.folder / "lib/libclqmem.so").write_text(content)
    assert reason in script(run, TRY_TO_ENABLE, package=package.parent).stdout


def test_a_loader_that_a_wheel_bundles_is_the_only_one(run):
    """Makes of the installed pyopencl what auditwheel makes of a wheel."""
    need_command("patchelf")
    system = script(run, "import pyopencl", LOADED, "print(*loaded('libOpenCL'))").stdout.strip()
    site = run.folder / "site"
    shutil.copytree(Path(importlib.util.find_spec("pyopencl").origin).parent, site / "pyopencl")
    (site / "pyopencl/.libs").mkdir()
    bundled = Path(shutil.copy(system, site / "pyopencl/.libs/libOpenCL-1a2b3c4d.so.1.0.0"))
    (extension,) = site.glob("pyopencl/_cl.*.so")
    run("patchelf", "--set-soname", bundled.name, bundled, layer=False)
    run("patchelf", "--replace-needed", "libOpenCL.so.1", bundled.name, extension, layer=False)
    run("patchelf", "--set-rpath", "$ORIGIN/.libs", extension, layer=False)
    package = f"{PACKAGE}:{site}"
    bare = script(run, WITH_QUEUE, LOADED, "print(loaded('libOpenCL'))", package=package).stdout
    assert str(bundled) in bare
    check_labels(snapshot_after(run, ENABLE, LOADED, f"assert loaded('libOpenCL') == ['{bundled}']",
                                WITH_QUEUE, LABELS, f"assert loaded('libOpenCL') == {bare}",
                                package=package))


def test_each_snapshot_is_current_and_the_command_reads_it(run):
    script(run, ENABLE, WITH_QUEUE, """
        from concurrent.futures import ThreadPoolExecutor

        def count(name):
            buffers = []
            for made in range(1, 30):
                buffers.append(cl.Buffer(context, cl.mem_flags.READ_WRITE, 1 << 17))
                clqmem.name_buffer(buffers[-1], f"{name} {made}")
                names = {owner["name"] for owner in clqmem.snapshot()["owners"] if owner["count"]}
                assert f"{name} {made}" in names
            return buffers

        buffers = list(ThreadPoolExecutor(4).map(count, "abcd"))
        json.dump(clqmem.snapshot(), open("now.json", "w"))
    """)
    assert (run.folder / "now.json").stat().st_size > 1 << 16  # the room that is tried first
    report = json.loads(clqmem(run, "report", "--format=json", "now.json").stdout)
    assert report["objects"]["buffer"]["live"] == 4 * 29


def test_arrays_svm_and_handles_take_names(run):
    record = snapshot_after(run, ENABLE, WITH_QUEUE, """
        import ctypes, pyopencl.array, pyopencl.tools
        pool = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(queue))
        plain = [cl.Buffer(context, cl.mem_flags.READ_WRITE, 1 << 20) for _ in range(2)]
        things = {
            "array": cl.array.zeros(queue, 1 << 18, np.int32)[8:],
            "pooled": cl.array.zeros(queue, 1 << 18, np.int32, allocator=pool),
            "svm": cl.SVMAllocation(context, 1 << 20, 0, cl.svm_mem_flags.READ_WRITE),
            "svm array": cl.csvm_empty(context, 1 << 18, np.int32),
            "int": plain[0].int_ptr,
            "ctypes": ctypes.c_void_p(plain[1].int_ptr),
            "empty": cl.array.empty(queue, 0, np.int32),
            "no handle": 8,
        }
        for name, thing in things.items():
            clqmem.name_buffer(thing, name)
    """)
    assert {owner["name"] for owner in record["owners"] if owner["bytes"] >= MIB} >= {
        "array", "pooled", "svm", "svm array", "int", "ctypes"}


def test_a_name_is_cut_between_characters(run):
    record = snapshot_after(run, ENABLE, WITH_QUEUE, r"""
        clqmem.name_queue(queue, "é" * 100)
        clqmem.phase('"\0\udcff')
    """)
    assert record["queues"][0]["name"] == "é" * 31
    assert record["process"]["phase"] == r'"\x00\udcff'


@pytest.mark.parametrize("call, message", [
    ("phase(3)", "a name is a str, not int"),
    ("name_queue('one', 'two')", "expected a command queue, or its handle as an int, not str"),
])
def test_a_wrong_type_is_refused_with_the_layer_or_without(run, call, message):
    for layer in False, True:
        result = script(run, f"clqmem.{call}", layer=layer, status=1)
        assert f"TypeError: {message}" in result.stderr


def test_a_forked_child_has_no_record_and_does_not_hang(run):
    result = script(run, ENABLE, WITH_QUEUE, """
        import os
        assert clqmem.snapshot()
        if os.fork() == 0:
            clqmem.phase("child")
            os._exit(0 if clqmem.snapshot() is None else 1)
        print(os.wait()[1])
    """)
    assert result.stdout == "0\n"


SIZES = ["64M", "64mb", " 1.5 GiB ", "64\xa0Mi", ".5k", "1.k", "65_536", "4096 bytes", "12b", "1T",
         "1,5G", "1.5", "64 mega", "-1M", "M", "1e6", "1_0"]


def test_sizes_read_as_the_layer_reads_them(run):
    code = "import sys, clqmem._sizes as sizes; print(sizes.parse(sys.argv[1]))"
    for size in SIZES:
        ours = python(run, "-c", code, size, status=None)
        layers = run(LOADING / "links_loader", env={"CLQMEM_LIMIT": size})
        assert int(ours.stdout or 0) == layers.record["settings"]["limit_bytes"], size
        assert ours.stdout or "ValueError" in ours.stderr
