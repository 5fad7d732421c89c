"""CLQMEM_DEVICE_MEMORY, and the need that a plain run predicts. These use only the layer, so that
they run on a GPU machine where the command cannot be built."""
import pytest

from drivers import ON_STANDINS
from harness import KIB, MIB, program, sample

NO_ROOM = -4  # CL_MEM_OBJECT_ALLOCATION_FAILURE
INVALID_SIZE = -61
RIG_BYTES = 4 * KIB

everywhere = pytest.mark.drivers("pocl", "rusticl", "oclgrind", *ON_STANDINS)


def pretending(size):
    return {"CLQMEM_DEVICE_MEMORY": size}


def room(run, scenario, size, *words):
    return run(program("room"), scenario, f"size={size}", *words, env=pretending(size))


def device(result):
    (used,) = [each for each in result.record["devices"] if each["needed_bytes"]]
    return used


def device_full(run, *words, **options):
    unchecked = [] if run.driver.runs_kernels else ["--unchecked"]
    return run(sample("device-full"), *words, *unchecked, **options)


@everywhere
@pytest.mark.parametrize("words, tiles", [([], 12), (["--fixed"], 2)], ids=["faulty", "fixed"])
def test_a_sample_passes_at_the_predicted_size_and_fails_below_it(run, driver, words, tiles):
    plain = device_full(run, *words)
    needed = device(plain)["needed_bytes"]
    assert needed == tiles * 4 * MIB + RIG_BYTES
    assert device(plain)["largest_bytes"] == 4 * MIB
    assert "pretended" not in plain.prose

    fitting = device_full(run, *words, env=pretending(needed))
    assert fitting.warning_kinds == []
    assert device(fitting)["needed_bytes"] == device(fitting)["global_bytes"] == needed
    assert fitting.record["settings"]["device_bytes"] == needed
    assert "pretended" in fitting.prose

    cramped = device_full(run, *words, env=pretending(needed - 1), status=1)
    assert f"no room for tile {tiles}\n" in cramped.stderr
    (warning,) = cramped.warnings
    assert "pretended" in str(warning) and "CL_MEM_OBJECT_ALLOCATION_FAILURE" in str(warning)
    assert warning["sites"][0]["frames"][0]["function"] == "start_tile"


@everywhere
def test_a_device_reports_the_size_and_never_more_than_it_has(run, driver):
    real = run(program("room"), "sizes", layer=False).facts
    small = room(run, "sizes", 24 * MIB).facts
    assert small == {"global": 24 * MIB, "largest": 24 * MIB, "local": real["local"]}
    # Some drivers derive their size from the memory that is free, so it differs from run to run.
    large = room(run, "sizes", 1024 * real["global"]).facts
    assert large["largest"] <= large["global"] < 2 * real["global"]


@everywhere
def test_buffers_fit_to_the_byte_and_their_room_returns(run, driver):
    assert room(run, "buffers", 8 * MIB).facts == {
        "one_over": NO_ROOM, "empty": INVALID_SIZE, "without_error": 0, "exact": 0,
        "sub_buffer": 0, "when_full": NO_ROOM, "under_sub_buffer": NO_ROOM, "after_release": 0}


@pytest.mark.drivers("pocl", "rusticl", "oclgrind", "intel-integrated", "intel-discrete")
def test_an_image_takes_room(run, driver):
    assert room(run, "images", 6 * MIB).facts == {"first": 0, "second": NO_ROOM,
                                                  "after_release": 0}


@pytest.mark.drivers("pocl", *ON_STANDINS)
def test_svm_takes_room_and_fails_with_null(run, driver):
    result = room(run, "svm", 8 * MIB)
    assert result.facts == {"one_over": 0, "exact": 1, "buffer_when_full": NO_ROOM,
                            "after_free": 1}
    assert "shared" in [owner["name"] for owner in result.record["owners"]
                        if owner["cause"] == "svm"]


@everywhere
def test_a_pinned_buffer_keeps_its_room_until_its_command_ends(run, driver):
    needed = device(run(program("room"), "pinned"))["needed_bytes"]
    assert needed == 8 * MIB + RIG_BYTES
    assert room(run, "pinned", needed).facts == {"first": 0, "while_pinned": 0, "after_wait": 0}
    assert room(run, "pinned", needed - 1).facts == {"first": 0, "while_pinned": NO_ROOM,
                                                     "after_wait": 0}


def test_threads_that_fit_together_are_never_refused(run):
    result = room(run, "threads", 256 * KIB + RIG_BYTES, "count=20000")
    assert result.facts == {"refused": 0}


@everywhere
def test_a_buffers_name_reaches_the_record_and_the_report(run, driver):
    result = run(program("room"), "named", env={"BUFFER_NAME": 'wé "%s" \x1b[2J'})
    (owner,) = [each for each in result.record["owners"]
                if each["place"] == "device" and each["name"]]
    assert owner["name"] == 'wé "%s" \x1b[2J'
    assert owner["bytes"] == owner["peak_bytes"] == 100 * MIB
    assert r'wé "%s" \x1b[2J' in result.stderr and "\x1b" not in result.stderr


def test_a_long_name_is_cut_between_characters(run):
    result = run(program("room"), "named", env={"BUFFER_NAME": "é" * 40})
    assert {each["name"] for each in result.record["owners"]} == {None, "é" * 31}


def test_without_the_layer_a_name_does_nothing(run):
    assert run(program("room"), "named", env={"BUFFER_NAME": "x"}, layer=False).facts == {"made": 0}
