"""clqmem run where the default loader ignores layers, and where the layer cannot load at all."""
import itertools

import pytest

import drivers
from harness import need
from loading import LAYERLESS, LIKE_CUDA, LINKED, LOADING, OPENER, clqmem, compile_c, script

CLEARLY_UNUSED = "int main(void) { return 0; }"


@pytest.mark.parametrize("words", [
    [LINKED],
    [OPENER, "libOpenCL.so.1"],
    [OPENER, "libOpenCL.so"],
    ["./wrapper", LINKED],
    ["./wrapper", OPENER, "libOpenCL.so"],
    ["env", "LD_LIBRARY_PATH=" + LIKE_CUDA["LD_LIBRARY_PATH"], LINKED],
], ids=["linked", "dlopen", "dlopen-link-name", "script", "script-dlopen", "path-reset"])
def test_a_loader_with_layers_is_preloaded(run, words):
    script(run.folder, "wrapper", '#!/usr/bin/env sh\n"$@"\n')
    alone = run(*words, env=LIKE_CUDA)
    assert drivers.LOADER or not alone.record_path.exists()
    result = clqmem(run, "run", "-o", "out.json", *words, env=LIKE_CUDA)
    assert result.queue["waits"] == 1 and result.stdout == alone.stdout
    assert drivers.LOADER or "ignores layers; preloading" in result.prose


@pytest.mark.parametrize("words, env", [
    ([LOADING / "links_by_rpath"], {}),
    ([LINKED], {"LD_PRELOAD": LAYERLESS}),
], ids=["rpath", "preload"])
def test_it_beats_a_loader_that_the_library_path_cannot(run, words, env):
    assert clqmem(run, "run", "-o", "out.json", *words, env=env).queue["waits"] == 1


def test_a_toolkit_that_supplies_only_the_link_name(run):
    (run.folder / "libOpenCL.so").write_bytes(LAYERLESS.read_bytes())
    result = clqmem(run, "run", "-o", "out.json", OPENER, "libOpenCL.so",
                    env={"LD_LIBRARY_PATH": run.folder})
    assert result.queue["waits"] == 1


def test_nothing_else_changes_where_the_loader_has_layers(run):
    bare = set(run("env", layer=False).stdout.splitlines())
    watched = set(clqmem(run, "run", "env").stdout.splitlines())
    assert {line.split("=")[0] for line in bare ^ watched} == {
        "OPENCL_LAYERS", "CLQMEM_RUN", "CLQMEM_OUTPUT"}


def test_the_users_own_preloads_stay_in_front(run):
    result = clqmem(run, "run", "printenv", "LD_PRELOAD",
                    env={**LIKE_CUDA, "LD_PRELOAD": "libm.so.6"})
    assert result.stdout.startswith("libm.so.6") and "libOpenCL.so" in result.stdout


@pytest.mark.parametrize("order", itertools.permutations([drivers.POCL, drivers.OCLGRIND]))
def test_the_program_keeps_its_drivers_and_their_order(run, order):
    named, registered = order
    env = {**LIKE_CUDA, "OCL_ICD_FILENAMES": need(named.library, named.package)}
    bare = run(LINKED, driver=registered, layer=False, env=env).stdout
    result = clqmem(run, "run", "-o", "out.json", LINKED, driver=registered, env=env)
    assert len(bare.splitlines()) == 2 and result.stdout == bare
    assert result.queue["platform"] == bare.splitlines()[0]


def test_address_sanitizer_accepts_the_preload(run):
    sanitized = compile_c(run, "sanitized", CLEARLY_UNUSED, "-fsanitize=address")
    env = {**LIKE_CUDA, "ASAN_OPTIONS": "detect_leaks=0"}
    assert "ASan" not in clqmem(run, "run", sanitized, env=env).stderr


def test_a_loader_chosen_inside_a_script_needs_the_flag(run):
    words = ["env", "LD_LIBRARY_PATH=" + LIKE_CUDA["LD_LIBRARY_PATH"], LINKED]
    assert "--loader" in clqmem(run, "run", *words).stderr
    loader = next(line.split()[2] for line in run("ldd", LINKED, layer=False).stdout.splitlines()
                  if "libOpenCL" in line)
    assert clqmem(run, "run", "-o", "out.json", "--loader", loader, *words).queue["waits"] == 1


def test_no_driver_is_named_as_the_cause(run):
    empty = run.folder / "empty"
    empty.mkdir()
    env = {"OCL_ICD_VENDORS": empty}
    result = clqmem(run, "run", LINKED, env=env, status=3)
    assert "never loaded" in result.prose and f"={empty} names no driver" in result.prose
    (empty / "old.icd").write_text("/gone/libdriver.so\n")
    result = clqmem(run, "run", LINKED, env=env, status=3)
    assert "old.icd names /gone/libdriver.so, which cannot be found" in result.prose


def test_a_static_program_is_named_as_the_cause(run):
    static = compile_c(run, "static", CLEARLY_UNUSED, "-static")
    assert "is linked statically" in clqmem(run, "run", static).prose


def test_a_program_without_opencl_is_told_apart(run):
    assert "may not have used OpenCL at all" in clqmem(run, "run", "true").prose
