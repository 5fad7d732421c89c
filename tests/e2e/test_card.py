"""What a card really holds: on a simulated one, and on NVIDIA's own where that is the driver."""
import json
import os
import subprocess

import pytest
from pytest import approx

from drivers import BUILD, EXTERNAL, scripted
from harness import CLQMEM, MIB, program
from owned import adding_up, notes, site_in
from python_package import python

CARD = program("card")
IS_REAL = bool(EXTERNAL and EXTERNAL.name == "nvidia")
simulated_only = pytest.mark.parametrize("card", ["simulated"], indirect=True)


def libraries(first):
    return ":".join(filter(None, [str(first), os.environ.get("LD_LIBRARY_PATH")]))


@pytest.fixture
def card(request, run):
    """The folder of a simulated card, which becomes the driver unless a real one is at hand."""
    folder = run.folder / "card"
    folder.mkdir()
    if not IS_REAL or hasattr(request, "param"):
        run.driver = scripted(platform="NVIDIA CUDA", buffers="device", submit="eager", card=folder)
        run.driver.env["LD_LIBRARY_PATH"] = libraries(BUILD / "tests/driver/nvml")
    return folder


def under_run(run, *command, **options):
    path = run.folder / "run.json"
    result = run(CLQMEM, "run", "-o", path, "--", *command, layer=False, **options)
    result.record_path = path
    return result


def parts(result, key="peak_bytes"):
    """The device's bytes by cause, in MiB."""
    sums = {}
    for owner in adding_up(result.record)["owners"]:
        if owner["place"] == "device":
            sums[owner["cause"]] = sums.get(owner["cause"], 0) + owner[key] / MIB
    return sums


def advice(result):
    (note,) = notes(result, "device-overhead")
    return note


def check(run, result, budget, status):
    text = run(CLQMEM, "check", "--max-device", budget, result.record_path, layer=False,
               status=status).stdout
    return " ".join(text.split())


@pytest.mark.parametrize("tidy", [0, 1])
@pytest.mark.parametrize("words", ["contexts", "contexts count=3", "stack", "buffers"])
def test_the_peak_is_the_system_s_and_nearly_all_has_a_line(run, card, words, tidy):
    result = under_run(run, CARD, *words.split(), f"tidy={tidy}")
    (device,) = result.record["devices"]
    assert (device["basis"], device["peak_bytes"]) == ("measured", result.facts["truth"])
    assert parts(result).get("driver", 0) < 0.05 * device["peak_bytes"] / MIB


# The totals are NVML's, on an H200.
@pytest.mark.parametrize("words, cause, its_mib, total_mib", [
    ("contexts", "context", 518, 520), ("stack", "stack", 3960, 4480),
    ("buffers", "padding", 400, 1320), ("holes then=200", "holes", 500, 1920)])
def test_the_model_alone_gives_each_part(run, card, words, cause, its_mib, total_mib):
    result = run(CARD, *words.split())
    assert parts(result)[cause] == approx(its_mib, abs=3)
    (device,) = result.record["devices"]
    assert device["basis"] == "modelled" and "The model leaves out" in result.prose
    assert device["peak_bytes"] / MIB == approx(total_mib, abs=3)
    assert sum(parts(result, "bytes").values()) == 0


@pytest.mark.parametrize("seed", range(3))
def test_all_that_is_packed_is_given_back(run, card, seed):
    result = run(CARD, "mix", f"seed={seed}")
    assert parts(result)["holes"] > 0 and sum(parts(result, "bytes").values()) == 0
    packed = result.record["devices"][0]["peak_bytes"] - 518 * MIB - 264 * MIB
    assert packed % (2 * MIB) == 0 and packed >= result.record["devices"][0]["needed_bytes"]


@pytest.mark.parametrize("words, line, phrase", [
    ("stack", "launch_with_frame",
     "kernel k has a 16.0 KiB stack frame, so the driver reserves 3,960"),
    ("buffers", "filled", "a size of 2,097,152 bytes would not be rounded up"),
    ("holes tidy=0", "filled", "small buffers keep about 50"),
    ("contexts count=3", "session_open",
     "3 contexts take about 1.5 GiB of the device, 518 MiB each"),
])
def test_a_large_part_gets_advice(run, card, words, line, phrase):
    note = advice(run(CARD, *words.split()))
    assert phrase in f"{note['message']} {note['fix']}"
    assert line in site_in(note, note["sites"][0]["role"])


def test_round_sizes_get_none(run, card):
    assert notes(run(CARD, "buffers", "bytes=2097152"), "device-overhead") == []


def test_each_child_has_its_own_figure(run, card):
    run(CLQMEM, "run", "-o", "child-%p.json", "--", "sh", "-c",
        f"{CARD} buffers count=50 > small & {CARD} stack > large; wait", layer=False)
    peaks = [json.loads(path.read_text())["devices"][0]["peak_bytes"]
             for path in run.folder.glob("child-*.json")]
    assert sorted(peaks) == [int((run.folder / name).read_text().split()[0].split("=")[1])
                             for name in ("small", "large")]


def test_a_budget_goes_by_what_was_taken(run, card):
    result = under_run(run, CARD, "stack")
    assert "the largest part is 3.9 GiB of stack, at card.c" in check(run, result, "64M", 1)
    assert "margin" not in check(run, result, "5G", 0)


def test_on_a_cpu_a_budget_that_holds_gives_its_margin(run):
    text = check(run, run(CARD, "buffers", "count=8", "bytes=1048576", driver=scripted()), "10M", 0)
    assert "leaves a margin of 2.0 MiB. A card's driver takes more" in text


def test_a_pretended_size_is_of_the_requested_bytes(run, card):
    result = run(CARD, "buffers", "count=10", env={"CLQMEM_DEVICE_MEMORY": "21M"})
    assert result.facts["refused"] == 0


def test_a_frame_that_cannot_be_reserved(run, card):
    (warning,) = under_run(run, CARD, "stack", "bytes=491520", f"gib={30 * IS_REAL}").warnings
    assert "was free" in warning["message"] and "private arrays" in warning["fix"]


def test_a_card_that_another_process_has_filled(run, card):
    gib = 1 << 30
    other = run.start(CARD, "buffers", "count=1000", f"bytes={gib}", "spare=3", "waits=1",
                      layer=False, stdin=subprocess.PIPE)
    held = other.wait_for(lambda result: "refused" in result.facts, "its buffers").facts["truth"]
    result = under_run(run, CARD, "buffers", "count=100", f"bytes={gib // 4}")
    (refusal,) = result.record["refusals"]
    assert refusal["others_bytes"] == approx(held, rel=0.01) and refusal["free_bytes"] < gib // 4
    assert refusal["in_use_bytes"] == result.facts["truth"]
    assert [holder["what"] for holder in refusal["holders"][:2]] == [None, "context"]
    (warning,) = result.warnings
    assert warning["kind"] == "launch-refused" and "other processes" in warning["fix"]
    other.process.stdin.close()


@simulated_only
def test_without_nvml_it_is_the_model(run, card):
    (run.folder / "libnvidia-ml.so.1").symlink_to(BUILD / "tests/driver/libscripted.so")
    result = run(CLQMEM, "run", "--", "env", f"LD_LIBRARY_PATH={BUILD}/tests/driver/nvml", CARD,
                 "buffers", layer=False, env={"LD_LIBRARY_PATH": libraries(run.folder)})
    assert "by a model" in result.prose and "NVML (libnvidia-ml.so.1) is absent" in result.prose


@simulated_only
def test_ids_that_are_not_this_container_s_are_not_trusted(run, card):
    (card / "4194303").symlink_to(str(100 * MIB))
    (device,) = under_run(run, CARD, "buffers").record["devices"]
    is_outermost = os.stat("/proc/self/ns/pid").st_ino == 0xeffffffc
    assert device["basis"] == ("measured" if is_outermost else "modelled")
    assert device["peak_bytes"] / MIB == approx(1322 if is_outermost else 1320, abs=0.1)


@simulated_only
def test_a_test_is_charged_with_what_it_made_the_card_take(run, card):
    (run.folder / "test_it.py").write_text("""
import pyopencl as cl, pytest
queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()))
def fill(size):
    cl.enqueue_copy(queue, cl.Buffer(queue.context, 0, size), b"1234")
@pytest.mark.clqmem_limit("3M")
def test_round(): fill(2 << 20)
@pytest.mark.clqmem_limit("3M")
def test_padded(): fill((2 << 20) + 1)
""")
    result = python(run, "-m", "pytest", "-p", "clqmem.pytest_plugin", "--clqmem", "-rA",
                    "test_it.py", layer=True, status=1)
    assert "PASSED test_it.py::test_round" in result.stdout
    assert "FAILED test_it.py::test_padded" in result.stdout
