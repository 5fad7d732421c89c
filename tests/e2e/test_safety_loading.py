"""The layer is a good guest however it is loaded, and whatever is loaded with it."""
import re
import shutil
from collections import Counter

import pytest

from harness import LAYER, need, need_command, program
from safety import SCRIPTED, as_bare, awkward, commands, every_driver, reports

HOST, PLUGIN = awkward("plugin_host"), awkward("libplugin.so")
OTHER_LAYER = awkward("libother_layer.so")
PLUGIN_COMMANDS = 101


def output_of(run, tool, *arguments):
    return run(need_command(tool), *arguments, layer=False).stdout


def test_only_the_entry_points_are_exported(run):
    assert set(output_of(run, "nm", "-Dj", "--defined-only", LAYER).split()) == {
        "clGetLayerInfo", "clInitLayer", "clInitLayerWithProperties", "clDeinitLayer"}


def test_it_needs_only_the_c_library_and_is_never_unloaded(run):
    dynamic = output_of(run, "readelf", "--dynamic", LAYER)
    needed = set(re.findall(r"\(NEEDED\).*\[(?:lib)?([a-z]+)", dynamic))
    assert {"c"} <= needed <= {"c", "dl", "pthread", "ld"}  # older glibc is split in three
    assert "NODELETE" in dynamic


def test_a_setuid_program_takes_no_settings(run):
    imported = re.findall(r"^\w+", output_of(run, "nm", "-Duj", LAYER), re.MULTILINE)
    assert "secure_getenv" in imported
    assert "getenv" not in imported


@every_driver
def test_the_loader_is_closed_and_opened_again(run, driver):
    steps = [step for index in range(3) for step in ("open", PLUGIN, "run", index, "close", index)]
    result = run(HOST, *steps, "sleep", 1200)
    assert result.stdout == "launches_run=100\n" * 3
    assert reports(result) == 1
    assert commands(result) == 3 * PLUGIN_COMMANDS


@every_driver
def test_two_copies_of_the_loader(run, driver, tmp_path):
    """The second plugin binds to the copy, since that is global by the time it is loaded."""
    loader = re.search(r"(/\S*libOpenCL\S*) \(", output_of(run, "ldd", PLUGIN))[1]
    result = as_bare(run, HOST, "open", PLUGIN, "run", 0,
                     "global", shutil.copy(loader, tmp_path / "libOpenCL-bundled.so"),
                     "open", shutil.copy(PLUGIN, tmp_path), "run", 2, "run", 0)
    assert reports(result) == 1
    assert commands(result) == 3 * PLUGIN_COMMANDS


@every_driver
@pytest.mark.parametrize("layers", [(LAYER, OTHER_LAYER), (OTHER_LAYER, LAYER), (LAYER, LAYER)],
                         ids=["first", "last", "twice"])
def test_beside_another_layer(run, driver, layers):
    """From below, the other layer also sees that ours makes no call at exit or from its thread."""
    result = run(awkward("endings"), "exit-blocked", status=7,
                 env={"OPENCL_LAYERS": ":".join(map(str, layers))})
    assert "stray call" not in result.stdout
    assert result.facts.get("other_layer_launches") == (600 if OTHER_LAYER in layers else None)
    assert reports(result) == 1
    assert commands(result) == 601


def load_by_hand(run, *parameters):
    return run(awkward("own_loader"), "load", *parameters, driver=SCRIPTED,
               env={"OPENCL_LAYERS": None, "LAYER": LAYER})


@pytest.mark.parametrize("properties, entries", [(0, 149), (1, 149), (1, 150), (1, 200)])
def test_both_init_protocols(run, properties, entries):
    result = load_by_hand(run, f"properties={properties}", f"entries={entries}", "linger_ms=200")
    assert result.facts == {"version": 100, "status": 0}
    assert reports(result) == 1
    assert result.record["complete"]
    assert commands(result) == 100


def test_a_table_too_short_to_use_turns_profiling_off(run):
    assert "clqmem: profiling is off" in load_by_hand(run, "entries=10").stderr


def cost_of_blocked_launches(run, name="loop", **options):
    result = run(program(name), "launches", "gated=1", "count=1000", **options)
    assert result.facts["launches_run"] == 1000
    assert result.queue["bytes_basis"] == "measured"
    return result.queue["bytes_per_command"]


@every_driver
@pytest.mark.parametrize("variant", ["relro", "no_plt", "no_pie"])
def test_however_the_program_was_linked(run, driver, variant):
    assert cost_of_blocked_launches(run, f"safety/loop_{variant}") == pytest.approx(
        cost_of_blocked_launches(run), rel=0.05)


@pytest.mark.drivers("pocl", "rusticl", "oclgrind", "rocm")
def test_a_program_built_with_address_sanitizer(run, driver):
    """Intel's driver does not start under the sanitizer, even bare. ROCm's LLVM replaces the signal
    stack of a queue's thread, and the sanitizer aborts when it ends, unless the process is gone."""
    options = "detect_leaks=0:protect_shadow_gap=0:verify_asan_link_order=0:use_sigaltstack=0"
    cost = cost_of_blocked_launches(run, "safety/loop_asan", env={"ASAN_OPTIONS": options})
    assert cost == pytest.approx(cost_of_blocked_launches(run), rel=0.4)


@pytest.mark.drivers(*every_driver.args, "scripted")
def test_jemalloc_preloaded(run, driver):
    """Its size classes are not glibc's, so the figures agree only roughly. The scripted driver has
    not called it yet when the layer first looks."""
    listed = re.search(r"=> (\S*libjemalloc\S*)", run("/sbin/ldconfig", "-p", layer=False).stdout)
    cost = cost_of_blocked_launches(run, env=driver.preloading(need(listed, "libjemalloc2")[1]))
    assert cost == pytest.approx(cost_of_blocked_launches(run), rel=0.4)


def protections(result):
    """Bytes mapped, for each library and set of permissions."""
    sizes = Counter()
    for start, end, mode, path in re.findall(r"^(\w+)-(\w+) (\S{4}) .* (/\S+\.so[.\d]*)$",
                                             result.stdout, re.MULTILINE):
        sizes[path, mode] += int(end, 16) - int(start, 16)
    return sizes


@every_driver
def test_page_protections_and_signals_are_left_as_found(run, driver):
    run(awkward("habits"), "show-process", layer=False)  # compiling loads more libraries
    bare, layered = (run(awkward("habits"), "show-process", layer=layer) for layer in (False, True))
    found = protections(bare)
    assert found and {key: protections(layered)[key] for key in found} == found

    def signals(result):
        own = ~(3 << 31)  # glibc takes signals 32 and 33 when a process starts its first thread
        return [int(mask, 16) & own
                for mask in re.findall(r"^Sig(?:Blk|Ign|Cgt):\s*(\w+)", result.stdout, re.M)]
    assert len(signals(bare)) == 3 and signals(layered) == signals(bare)
