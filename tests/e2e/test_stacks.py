"""Stacks reach the program's own code, through libraries and through Python."""
import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from drivers import scripted
from harness import need, need_command, program
from records import clqmem, finding, prose, write_record

PYTHONS = [sys.executable, *filter(None, os.environ.get("CLQMEM_TEST_PYTHONS", "").split(":"))]

HEADER = """\
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
namespace algebra {
struct device {
    cl_command_queue queue;
    device() {
        cl_platform_id platform;
        cl_device_id id;
        clGetPlatformIDs(1, &platform, 0);
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &id, 0);
        queue = clCreateCommandQueue(clCreateContext(0, 1, &id, 0, 0, 0), id, 0, 0);
    }
};
template <int depth> void descend(device &on) { descend<depth - 1>(on); }
template <> inline void descend<0>(device &on) { clEnqueueMarkerWithWaitList(on.queue, 0, 0, 0); }
template <class T> T solve(device &on, T value) { descend<30>(on); return value; }
}
"""
APP = """\
#include <algebra.hpp>
volatile int total;
__attribute__((noinline)) void step(algebra::device &on)
{
    total = algebra::solve(on, 1);
}
int main()
{
    algebra::device on;
    for (int i = 0; i < 10000; i++)
        step(on);
    return clFinish(on.queue);
}
"""
DEEP_LIBRARY = """\
#include <algebra.hpp>
void deep(algebra::device &on, int depth) { depth ? deep(on, depth - 1) : algebra::descend<0>(on); }
"""
TRANSFERS = """\
import numpy
import pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
cells = cl.Buffer(context, cl.mem_flags.READ_WRITE, 64)
for _ in range(300):
    cl.enqueue_copy(queue, cells, numpy.zeros(16, numpy.int32))
"""
PLUGIN = """\
#include <algebra.hpp>
extern "C" void make(cl_context context) { clCreateBuffer(context, 0, 1 << 20, 0, 0); }
"""
PLUGIN_HOST = """\
#include <algebra.hpp>
#include <dlfcn.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    algebra::device on;
    cl_context context;
    clGetCommandQueueInfo(on.queue, CL_QUEUE_CONTEXT, sizeof context, &context, 0);
    for (int i = 1; i < argc; i++) {
        void *plugin = dlopen(argv[i], RTLD_NOW);
        usleep(1000000);
        ((void (*)(cl_context))dlsym(plugin, "make"))(context);
        dlclose(plugin);
    }
}
"""


def compile_in(folder, compiler, *words):
    subprocess.run([need_command(compiler), "-g", *map(str, words)], cwd=folder, check=True)


def conda_prefix(folder):
    for name in "conda-meta", "include", "lib":
        (folder / "prefix" / name).mkdir(parents=True)
    (folder / "prefix/include/algebra.hpp").write_text(HEADER)
    return folder / "prefix"


def reported_frames(record):
    report = json.loads(clqmem("report", "--format", "json", record).stdout)
    return report["findings"][0]["sites"][0]["frames"]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("installed", [True, False])
def test_a_library_of_headers_is_known_by_where_it_lies(run, level, installed):
    prefix = conda_prefix(run.folder)
    if not installed:
        (prefix / "conda-meta").rmdir()
    (run.folder / "app.cpp").write_text(APP)
    compile_in(run.folder, "c++", level, f"-I{prefix}/include", "app.cpp", "-o", "app", "-lOpenCL")
    record = run(run.folder / "app", driver=scripted()).record_path
    flags = [frame["library"] for frame in reported_frames(record)]
    assert flags == [installed] * 32 + [False] * 2
    shown = "app.cpp:5 in step (through algebra::solve), from app.cpp:11 in main"
    assert (shown in prose(clqmem("report", record).stdout)) == installed


def test_the_program_is_reached_through_a_library_deeper_than_a_site(run):
    prefix = conda_prefix(run.folder)
    (run.folder / "deep.cpp").write_text(DEEP_LIBRARY)
    (run.folder / "app.cpp").write_text("namespace algebra { struct device; } "
                                        "void deep(algebra::device &, int); \n"
                                        + APP.replace("total = algebra::solve", "deep")
                                        .replace("on, 1", "on, 70"))
    library = prefix / "lib/libdeep.so"
    compile_in(run.folder, "c++", f"-I{prefix}/include", "-shared", "-fPIC", "deep.cpp", "-o",
               library)
    compile_in(run.folder, "c++", f"-I{prefix}/include", "app.cpp", library, "-o", "app",
               "-lOpenCL")
    result = run(run.folder / "app", driver=scripted())
    *inner, step, main = result.warnings[0]["sites"][0]["frames"]
    assert "step" in step["function"] and main["function"] == "main"
    assert 50 < len(inner) <= 62 and all(frame["library"] for frame in inner[1:])


def test_a_module_in_the_place_of_an_unloaded_one_has_its_own_name(run):
    include = f"-I{conda_prefix(run.folder)}/include"
    (run.folder / "plugin.cpp").write_text(PLUGIN)
    (run.folder / "host.cpp").write_text(PLUGIN_HOST)
    for name in "a.so", "b.so":
        compile_in(run.folder, "c++", include, "-shared", "-fPIC", "plugin.cpp", "-o", name)
    compile_in(run.folder, "c++", include, "host.cpp", "-o", "host", "-lOpenCL")
    record = run(run.folder / "host", "./a.so", "./b.so", driver=scripted()).record
    buffers = [owner for owner in record["owners"]
               if (owner["cause"], owner["place"]) == ("buffer", "device")]
    assert {Path(owner["site"]["frames"][0]["module"]).name: owner["count"]
            for owner in buffers} == {"a.so": 1, "b.so": 1}


def test_a_record_of_the_first_release_gets_its_libraries_marked(tmp_path):
    frames = [{"module": "/usr/lib/libclblast.so.1", "function": "CLBlastSgemm"},
              {"file": "/venv/site-packages/pyFAI/a.py", "line": 1, "function": "integrate"},
              {"file": "/jobs/solve.py", "line": 6, "function": "step"},
              {"module": "/usr/bin/python3.11"}, {"module": "/usr/lib/suite/bin/tool"}]
    record = write_record(tmp_path / "r.json", findings=[finding(frames=frames)])
    assert [frame["library"] for frame in reported_frames(record)] == [1, 1, 0, 1, 0]
    assert "solve.py:6 in step (through pyFAI's integrate)" in clqmem("report", record).stdout


def test_cpp_and_rust_are_demangled(tmp_path):
    names = {"_ZN6solver4stepIiEEvRSt6vectorIT_SaIS2_EE": "solver::step",
             "_ZN3ocl8standard6Kernel3enq17h0123456789abcdefE": "ocl::standard::Kernel::enq",
             "_RNvNtCs1234_3app6solver4step": "app::solver::step",
             "_Znot_mangled": "_Znot_mangled", "_start": "_start"}
    frames = [{"module": "/gone/app", "function": name} for name in names]
    record = write_record(tmp_path / "r.json", findings=[finding(frames=frames)])
    assert [frame["function"] for frame in reported_frames(record)] == list(names.values())


def test_a_transfer_without_the_gil_has_its_python_line(run):
    need(importlib.util.find_spec("pyopencl"), "python3-pyopencl")
    (script := run.folder / "job.py").write_text(TRANSFERS)
    (site,) = run(sys.executable, script, env={"XDG_CACHE_HOME": run.folder}).record["sites"]
    assert [(frame["file"], frame["line"]) for frame in site["frames"]] == [(str(script), 7)]


@pytest.mark.parametrize("python", PYTHONS)
def test_python_stacks_are_those_that_the_interpreter_sees(run, python):
    (run.folder / "extension.c").write_text("int extension(int (*call)(void)) { return call(); }")
    compile_in(run.folder, "cc", "-shared", "-fPIC", "extension.c", "-o", "extension.so")
    result = run(python, Path(__file__).with_name("clients") / "python_stacks.py",
                 program("libstack_probe.so"), run.folder / "extension.so", layer=False,
                 env={"PYTHONUTF8": 1})
    assert result.facts["compared"] > 2000
