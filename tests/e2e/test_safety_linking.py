"""The layer changes nothing about how a program's calls are bound, or what they wait for."""
import shutil

import pytest

from drivers import POCL, SOURCE
from harness import CLQMEM, MIB, need_command, program
from safety import SCRIPTED, commands

LINKING = program("linking")
either_way = pytest.mark.parametrize("way", ["layer", "run"])


def profiled(run, way, *command, env=None, **options):
    """With OPENCL_LAYERS alone, or under `clqmem run`."""
    if way == "layer":
        return run(*command, env=env, **options)
    result = run(CLQMEM, "run", "-o", "out.json", "--", *command, layer=False, env=env, **options)
    result.record_path = run.folder / "out.json"
    return result


@pytest.fixture
def two_drivers(tmp_path):
    """Each copy of the scripted driver has its own state, and its own lock."""
    vendors = tmp_path / "two"
    vendors.mkdir()
    for name in "first", "second":
        library = shutil.copy(SCRIPTED.library, tmp_path / f"lib{name}.so")
        (vendors / f"{name}.icd").write_text(f"{library}\n")
    return {"OCL_ICD_VENDORS": f"{vendors}/"}


@either_way
@pytest.mark.parametrize("heap", [None, "1"], ids=["default", "heap"])
@pytest.mark.parametrize("when, rounds", [("early", 1), ("late", 2)])
def test_calls_beside_a_constructor_that_waits_for_them(run, way, heap, when, rounds):
    """The drivers' hooks must be in place too, although the dynamic linker was busy. Real drivers
    call dlopen themselves."""
    result = profiled(run, way, LINKING / "beside_dlopen", LINKING / "libregistering.so", when,
                      driver=SCRIPTED, env={"CLQMEM_HEAP": heap})
    assert commands(result) == 1000 * rounds
    assert {queue["bytes_basis"] for queue in result.record["queues"]} == {"measured"}


@pytest.mark.parametrize("plugin", ["libsealed.so", "libunsealed.so"])
def test_a_module_that_is_being_relocated_is_hooked_later(run, plugin):
    result = run(LINKING / "beside_dlopen", LINKING / plugin, "late", driver=SCRIPTED,
                 env={"CLQMEM_HEAP": "1"})
    largest = max(result.record["owners"], key=lambda owner: owner["peak_bytes"])
    assert largest["site"]["frames"][0]["function"] == "plugin_allocate"
    assert largest["peak_bytes"] == pytest.approx(8 * MIB, rel=0.01)


def test_a_child_that_is_forked_beside_the_scan_can_list_its_modules(run):
    """It takes a driver whose slots are sealed, since the program knows the scan by mprotect."""
    assert run(LINKING / "beside_fork", driver=POCL).facts == {"scanned": 1, "child": 0}


@either_way
def test_each_command_buffer_goes_to_its_own_driver(run, way, two_drivers):
    result = profiled(run, way, LINKING / "two_platforms", env=two_drivers)
    assert result.facts == {"first": 1, "second": 2}
    assert sorted(queue["commands"] for queue in result.record["queues"]) == [1, 2]


@pytest.fixture(params=["gcc", "clang"])
def sanitized(request, run):
    """The first's runtime is a library, and the second's is part of the program. Both crash at
    random where the kernel spreads mappings widely."""
    run(need_command(request.param), "-fsanitize=thread", "-o", "workers",
        SOURCE / "tests/programs/linking/workers.c", "-lOpenCL", layer=False)
    can_fix_addresses = run("setarch", "-R", "true", layer=False, status=None).returncode == 0
    return ["setarch", "-R"] * can_fix_addresses + [run.folder / "workers"]


QUICK_EXIT = {"TSAN_OPTIONS": "atexit_sleep_ms=0"}


@pytest.mark.drivers("pocl")
def test_thread_sanitizer_finds_no_race_where_there_is_none(run, driver, sanitized):
    for way, threads in ("layer", 1), ("layer", 4), ("run", 4):
        result = profiled(run, way, *sanitized, threads, env=QUICK_EXIT)
        assert "ThreadSanitizer" not in result.stderr
        assert commands(result) == 100 * threads


def test_thread_sanitizer_still_finds_the_programs_race(run, sanitized, two_drivers):
    """The threads share no driver, so only the layer could seem to order them."""
    for way in "layer", "run":
        result = profiled(run, way, *sanitized, 2, "race", env=two_drivers | QUICK_EXIT, status=66)
        assert "global 'unguarded'" in result.stderr
        assert "reported 1 warnings" in result.stderr
        assert commands(result) == 200
