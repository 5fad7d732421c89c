"""Refused launches and buffers, and commands that fail later, on the drivers that make them."""
import re

import pytest

from drivers import scripted
from harness import NEEDS_NVIDIA, program, sample

REFUSALS = program("refusals")


@pytest.fixture
def limits(run):
    return run(REFUSALS, "limits", layer=False).facts


def words(**parameters):
    return [f"{name}={value}" for name, value in parameters.items()]


def refused(run, scenario, **parameters):
    """The one warning of a launch that the driver refuses, with or without the layer."""
    command = [REFUSALS, scenario, *words(**parameters)]
    result = run(*command)
    assert result.facts["status"] == run(*command, layer=False).facts["status"] < 0
    assert result.warning_kinds == ["launch-refused"]
    assert re.search("clqmem: warning: (the driver refused|a launch of .* asks for too much)",
                     result.stderr)
    assert result.warnings[0]["message"].startswith("the driver refused 1 launch")
    assert f"({result.facts['status']})" in result.prose
    return result.warnings[0]


def suggested(finding):
    shape = re.search(r"local size of ([\d, x]+\d|\d)", finding["fix"]).group(1)
    return dict(zip("xyz", map(int, shape.replace(",", "").split(" x "))))


def assert_suggestion_launches(run, finding, scenario, **parameters):
    result = run(REFUSALS, scenario, *words(**{**parameters, **suggested(finding)}))
    assert result.facts["status"] == 0
    assert not result.warnings


def test_ignored_refusals_are_one_warning_and_no_commands(run, driver, limits):
    size = 2 * limits["group"]
    result = run(REFUSALS, "sizes", *words(gx=size, x=size, count=1000))
    (warning,) = result.warnings
    assert "refused 1,000 launches of spin" in warning["message"]
    assert f"{size:,}" in warning["message"]
    assert f"the device allows {limits['group']:,}" in warning["message"]
    (site,) = warning["sites"]
    assert site["count"] == 1000
    assert site["frames"][0]["module"].endswith("/refusals")
    (kernel,) = result.record["kernels"]
    assert (kernel["launches"], kernel["refused"]) == (0, 1000)
    assert (result.queue["commands"], result.queue["peak_depth"]) == (0, 0)
    assert_suggestion_launches(run, warning, "sizes", gx=size)


@pytest.mark.drivers("pocl", "oclgrind")
def test_dimensions_that_fit_alone_and_not_together(run, driver, limits):
    sizes = dict(dimensions=2, gx=limits["group"], gy=6)
    warning = refused(run, "sizes", **sizes, x=limits["group"], y=2)
    assert f"has {2 * limits['group']:,} work-items" in warning["message"]
    assert_suggestion_launches(run, warning, "sizes", **sizes)


@pytest.mark.drivers("rusticl", "oclgrind")
def test_one_dimension_past_its_own_limit(run, driver, limits):
    sizes = dict(dimensions=3, gz=2 * limits["z"])
    warning = refused(run, "sizes", **sizes, z=2 * limits["z"])
    assert f"the device allows {limits['z']:,}" in warning["message"]
    assert_suggestion_launches(run, warning, "sizes", **sizes)


def test_a_local_size_that_does_not_divide(run, driver):
    sizes = dict(dimensions=2, gx=8, gy=100)
    warning = refused(run, "sizes", **sizes, x=2, y=16)
    assert "16 does not divide its global size of 100 in dimension 1" in warning["message"]
    assert "round the global size up to 112" in warning["fix"]
    assert_suggestion_launches(run, warning, "sizes", **sizes)


def test_a_required_size(run, driver):
    sizes = dict(dimensions=2, gx=64, gy=64)
    warning = refused(run, "strict", **sizes, x=4, y=4)
    assert "is 4 x 4, and the kernel's reqd_work_group_size is 8 x 4" in warning["message"]
    assert_suggestion_launches(run, warning, "strict", **sizes)


@pytest.mark.parametrize("dimensions", [0, 4])
def test_a_number_of_dimensions_that_no_launch_has(run, driver, dimensions):
    assert f"has {dimensions} dimensions" in refused(run, "sizes", dimensions=dimensions)["message"]


def test_an_unset_argument_by_index_and_name(run, driver):
    assert "argument 1 (scratch) is not set" in refused(run, "tile")["message"]


def test_an_unset_argument_of_a_build_that_may_keep_no_names(run, driver):
    assert re.search(r"argument 1( \(scratch\))? is not set",
                     refused(run, "tile", names=0)["message"])


@pytest.mark.drivers("oclgrind")
def test_static_and_dynamic_local_memory_that_fit_only_apart(run, driver, limits):
    if driver.name == "pocl":
        pytest.skip("PoCL accepts this launch, and aborts in it")
    warning = refused(run, "tile", scratch=limits["local"] - 512)
    assert f"of local memory, and the device has {limits['local']:,}" in warning["message"]
    fits = re.search(r"at most ([\d,]+) bytes", warning["fix"]).group(1).replace(",", "")
    assert run(REFUSALS, "tile", f"scratch={fits}").facts["status"] == 0


@pytest.mark.drivers("pocl", "oclgrind")
def test_local_bytes_are_static_plus_dynamic(run, driver):
    (kernel,) = run(REFUSALS, "tile", "scratch=4096").record["kernels"]
    static = 1028 if driver.name == "nvidia" else 1024  # its compiler adds a word
    if not run(REFUSALS, "tile", "scratch=4096", layer=False).facts["local_bytes"]:
        static = None  # the driver does not tell, and 0 would be false
    assert (kernel["static_local_bytes"], kernel["dynamic_local_bytes"]) == (static, 4096)
    assert kernel["local_bytes"] == (static or 0) + 4096


def test_a_kernel_that_never_ran_shows_what_was_asked(run, driver):
    (kernel,) = run(REFUSALS, "tile", "scratch=4096", "gx=100", "x=16").record["kernels"]
    assert (kernel["launches"], kernel["dynamic_local_bytes"]) == (0, 4096)
    assert (kernel["global_size"][0], kernel["local_size"][0]) == (100, 16)


@pytest.mark.parametrize("scenario", ["bad-wait-list", "no-kernel"])
@pytest.mark.drivers("rusticl")
def test_no_limit_is_blamed_where_none_was_broken(run, driver, scenario):
    if driver.name == "pocl":
        pytest.skip("PoCL crashes on these calls")
    assert "cannot be told" in refused(run, scenario)["message"]


def test_a_buffer_past_the_limit(run, driver, limits):
    result = run(REFUSALS, "buffer", f"bytes={64 * limits['buffer']}")
    if result.facts["made"]:
        assert not result.warnings
        pytest.skip("this driver allocates at first use")
    (warning,) = result.warnings
    assert f"the device allows {limits['buffer']:,} in one buffer" in warning["message"]
    assert result.record["objects"]["buffer"]["created"] == 1


@pytest.mark.parametrize("scenario, text", [("buffer", "its size is 0"),
                                            ("cancelled", "set a user event to an error")])
@pytest.mark.drivers("pocl")
def test_what_a_program_may_mean_to_do_is_a_note(run, driver, scenario, text):
    (finding,) = run(REFUSALS, scenario).record["findings"]
    assert (finding["kind"], finding["severity"]) == ("launch-refused", "note")
    assert text in finding["message"]


def test_a_command_that_fails_later(run):
    result = run(REFUSALS, "fails", driver=scripted(fail_every=1))
    assert result.facts["status"] < 0
    (warning,) = result.warnings
    assert "on queue 1 failed after it was enqueued" in warning["message"]


@pytest.mark.drivers("pocl")
def test_the_sample_is_refused_and_its_correction_is_not(run, driver):
    if driver.name not in ("pocl", "nvidia"):
        pytest.skip("this device may accept the sample's launch")
    assert run(sample("launch-too-big"), status=1).warning_kinds == ["launch-refused"]
    assert not run(sample("launch-too-big"), "--fixed").record["findings"]


@pytest.mark.drivers()
def test_registers_explain_a_refusal_on_nvidia(run, driver):
    if driver.name != "nvidia":
        pytest.skip(NEEDS_NVIDIA)
    warning = refused(run, "heavy", x=1024)
    assert re.search(r"1\d\d registers x 1,024 work-items .* over the 65,536", warning["message"])
    assert_suggestion_launches(run, warning, "heavy")
