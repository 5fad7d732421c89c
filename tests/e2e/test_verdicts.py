"""Verdicts that turn on a buffer's whole life, or on the root of what piles up."""
import pytest
from pytest import approx

from checks import EAGER, assert_healthy, the_warning
from drivers import scripted
from harness import KIB, MIB
from owned import VERDICTS, site_in
from python_package import script


def fault(run, *words, kind="object-leak", **options):
    """Gives the warning of the faulty form. The corrected form must get none."""
    assert_healthy(run(VERDICTS, *words, "fixed=1", **options))
    return the_warning(run(VERDICTS, *words, **options), kind)


def detail(finding, label):
    (text,) = [each["text"] for each in finding["details"] if each["label"] == label]
    return text


def test_a_leak_is_one_where_its_use_cannot_be_seen(run):
    warning = fault(run, "indirect", "kind=2")
    assert (warning["figure"], warning["bytes"]) == (40, approx(160 * MIB, rel=0.01))
    assert "leaked" in site_in(warning, "made at")


def test_a_small_leak_that_keeps_step_with_the_work(run):
    warning = fault(run, "service")
    assert (warning["figure"], warning["bytes"]) == (100, approx(6400 * KIB, rel=0.05))
    assert detail(warning, "rate").startswith(("about 31.", "about 32."))  # 64 KiB in two launches


def test_a_few_large_buffers_can_be_a_hoard(run):
    warning = fault(run, "few-hoarded")
    assert warning["figure"] == 24 and "only at the end" in warning["message"]


def test_what_piles_up_with_its_contexts_is_their_finding(run):
    warning = fault(run, "kept-contexts")
    assert (warning["subject"], warning["figure"]) == ("context", 12)
    assert warning["bytes"] >= 96 * MIB
    assert "session_buffer" in site_in(warning, "kept by")


def test_contexts_that_a_library_keeps_are_not_the_program_s_to_drop(run):
    result = script(run, """
        import numpy as np, pyopencl as cl, pyopencl.array as arrays
        queues = []
        for _ in range(40):
            queues.append(cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1])))
            ones = arrays.to_device(queues[-1], np.ones(1000, np.float32))
            (ones + ones).get()
        while queues:
            queues.pop().finish()  # a teardown, which is no use
        """, layer=True, env={"CLQMEM_WARN_BYTES": "16M"})
    warning = the_warning(result, "object-leak")
    assert (warning["subject"], warning["figure"]) == ("context", 40)
    assert "clear_first_arg_caches" in warning["fix"] and "drop" not in warning["fix"]


def test_scratch_that_callbacks_release_is_pinned(run):
    run.driver = scripted(platform=EAGER, device="stalled")
    warning = fault(run, "callbacks", kind="pinned-buffers")
    assert "callbacks" in warning["message"] and "leaked" in site_in(warning, "made at")


def test_and_a_limit_bounds_it(run):
    result = run(VERDICTS, "callbacks", "rounds=3000000", env={"CLQMEM_LIMIT": "32M"})
    assert result.record["devices"][0]["needed_bytes"] <= 48 * MIB


@pytest.mark.drivers("pocl", "scripted")
def test_each_repeated_launch_is_a_use(run, driver):
    assert_healthy(run(VERDICTS, "repeated-launches"))


@pytest.mark.drivers("pocl", "rusticl")
def test_a_context_that_is_obtained_again_keeps_its_device(run, driver):
    (device,) = run(VERDICTS, "context-from-queue").record["devices"]
    assert device["needed_bytes"] == 24 * MIB


def test_a_cold_cache_changes_only_the_compiler_s_share(run):
    def peak_without_compiler():
        record = script(run, """
            import numpy as np, pyopencl as cl, pyopencl.array as arrays
            queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
            (arrays.zeros(queue, 8 << 20, np.float32) + 1).get()
            """, layer=True, env={"POCL_CACHE_DIR": run.folder / "cache"}).record
        return sum(owner["peak_bytes"] for owner in record["owners"]
                   if owner["place"] == "host" and owner["cause"] != "compiler")

    assert peak_without_compiler() == approx(peak_without_compiler(), abs=8 * MIB)
