"""clqmem doctor."""
import os
import re
import shutil

import pytest

import drivers
from harness import KIB, LAYER, program
from loading import LAYERLESS, LIKE_CUDA, LINKED, LOADING, clqmem, compile_c, script


def doctor(run, *words, **options):
    """What it printed, with the wrapping undone."""
    return " ".join(clqmem(run, "doctor", *words, **options).stdout.split())


def launch_bytes(text):
    figure, unit = re.search(r"([\d.]+) (B|KiB) per pending launch, measured", text).groups()
    return float(figure) * (KIB if unit == "KiB" else 1)


def register(run, *libraries):
    vendors = run.folder / "vendors"
    vendors.mkdir()
    for number, library in enumerate(libraries):
        (vendors / f"{number}.icd").write_text(f"{library}\n")
    return {"OCL_ICD_VENDORS": vendors}


@pytest.mark.drivers("pocl", "rusticl", "oclgrind")
def test_a_real_device_is_probed(run, driver):
    text = doctor(run)
    queue = run(program("loop"), "launches", "gated=1").queue
    assert " ".join(queue["device"].split()) in text and queue["platform"] in text
    assert f"layer {LAYER}" in text and "supports layers" in text and "will work" in text
    assert f"runs without a flush: {'yes' if driver.eager else 'no'}" in text
    # The loop's kernel has one argument more than the probe's.
    assert launch_bytes(text) == pytest.approx(queue["bytes_per_command"], rel=0.25)


@pytest.mark.parametrize("submit, answer", [("eager", "yes"), ("flush", "no"), ("query", "no")])
def test_a_simulated_device_is_probed(run, submit, answer):
    text = doctor(run, driver=drivers.scripted(bytes=90_000, submit=submit))
    assert f"runs without a flush: {answer}" in text
    assert launch_bytes(text) == pytest.approx(90_000, rel=0.02)


def test_the_users_settings_do_not_reach_the_probe(run):
    text = doctor(run, env={"CLQMEM_OUTPUT": "mine.json", "CLQMEM_LOG": "mine.log",
                            "CLQMEM_WARN_COMMANDS": "10"})
    assert "CLQMEM_OUTPUT=mine.json" in text and "will work" in text
    assert not list(run.folder.glob("mine*"))


@pytest.mark.parametrize("how, call, expected", [
    ("crash", "clGetDeviceIDs", "crashed in clGetDeviceIDs, with signal 11"),
    ("crash", "clCreateContext", "crashed in clCreateContext, with signal 11"),
    ("exit", "clCreateContext", "ended the process in clCreateContext, with status 7"),
    ("refuse", "nothing", "clCreateContext gave error -2"),
])
def test_a_broken_driver_is_reported_and_the_next_is_probed(run, how, call, expected):
    env = register(run, LOADING / "libbroken.so", drivers.DEFAULT.library)
    text = doctor(run, env={**env, "BROKEN_HOW": how, "BROKEN_IN": call})
    assert expected in text and "per pending launch" in text and "\033" not in text


@pytest.mark.parametrize("call", ["clGetDeviceIDs", "clCreateContext"])
def test_a_hanging_driver_is_stopped(run, call):
    env = {**register(run, LOADING / "libbroken.so"), "BROKEN_HOW": "hang", "BROKEN_IN": call}
    text = doctor(run, "--timeout", "2", env=env, status=1)
    assert f"hung in {call}" in text and "will not work" in text


def test_a_driver_that_cannot_be_opened(run):
    text = doctor(run, env=register(run, "/gone/libdriver.so"), status=1)
    assert "/gone/libdriver.so: cannot open shared object file" in text


@pytest.mark.parametrize("words, env", [
    ([], LIKE_CUDA), ([LINKED], LIKE_CUDA), ([LOADING / "links_by_rpath"], {})])
def test_a_loader_that_ignores_layers(run, words, env):
    text = doctor(run, *words, env=env)
    assert f"loader {LAYERLESS} ignores layers" in text
    assert re.search(r"preload \S+ (ocl-icd; )?supports layers", text) and "will work" in text


def test_stale_variables_are_pointed_out(run):
    text = doctor(run, status=1, env={
        "OPENCL_LAYERS": "/gone/liblayer.so", "OCL_ICD_VENDORS": "/gone/vendors/",
        "LD_LIBRARY_PATH": f"/gone/lib:{LIKE_CUDA['LD_LIBRARY_PATH']}"})
    assert "/gone/liblayer.so does not exist" in text and "/gone/lib does not exist" in text
    assert "OCL_ICD_VENDORS=/gone/vendors/ problem there is no such directory" in text
    assert f"{LOADING} holds a loader that ignores layers" in text


def test_an_unregistered_nvidia_driver_is_pointed_out(run):
    shutil.copy(LOADING / "libbroken.so", run.folder / "libnvidia-opencl.so.1")
    folders = f"{run.folder}:{os.environ.get('LD_LIBRARY_PATH', run.folder)}"
    text = doctor(run, env={**register(run), "LD_LIBRARY_PATH": folders}, status=1)
    assert "is installed, but the loader is not told of it" in text


def test_the_program_is_never_run(run):
    source = """#include <stdio.h>
    __attribute__((constructor)) static void start(void) { fopen("ran", "w"); }
    int main(void) { return 0; }"""
    nothing = register(run)
    subjects = {
        compile_c(run, "dynamic", source): "not linked against a loader",
        compile_c(run, "static", source, "-static"): "linked statically",
        script(run.folder, "script", "#!/bin/sh\ntouch ran\n"): "a script, run by /bin/sh",
    }
    for subject, expected in subjects.items():
        assert expected in doctor(run, subject, env=nothing, status=1)
        assert not (run.folder / "ran").exists()
    run(run.folder / "dynamic")
    assert (run.folder / "ran").exists()


def test_a_program_for_another_processor_or_cut_short(run):
    image = bytearray(LINKED.read_bytes())
    (run.folder / "short").write_bytes(image[:40])
    image[18] ^= 1  # e_machine
    (run.folder / "foreign").write_bytes(image)
    assert "another processor" in doctor(run, "./foreign", status=1)
    assert "cannot be read as a program" in doctor(run, "./short")


@pytest.mark.parametrize("words, cause", [
    (["absent"], "cannot find the program 'absent'"),
    (["/"], "is a directory"),
    (["true", "extra"], "unexpected 'extra'"),
    (["--timeout", "0"], "1 to"),
    (["--timeout", "soon"], "not a whole number"),
])
def test_bad_usage(run, words, cause):
    assert cause in clqmem(run, "doctor", *words, status=2).stderr
