"""The history of buffers' lives: it gives a model's need, and stays within its bounds."""
import pytest

from drivers import BUILD, scripted
from harness import MIB, sample
from lives import play, random_lives, replayed
from owned import VERDICTS, adding_up

SAMPLES = sorted(path.name for path in (BUILD / "samples").glob("*") if path.is_file()
                 and not path.suffix)


@pytest.mark.parametrize("seed", range(60))
def test_the_need_of_a_random_program(run, seed):
    model = random_lives(seed, (20, 500))
    record = adding_up(play(run, model))
    assert [device["needed_bytes"] for device in record["devices"]] == model.needs


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_is_replayed_exactly(run, name):
    builds = ["--count", 3] * (name == "driver-growth")  # PoCL takes minutes over its 600
    result = run(sample(name), *builds, status=None)
    assert replayed(run, result)["devices"][0]["needed_bytes"] > 0


def test_millions_of_buffers_stay_within_the_bounds(run):
    few = run(VERDICTS, "crowd", "count=100", driver=scripted())
    result = run(VERDICTS, "crowd", "count=10000000", driver=scripted())
    record = replayed(run, result)
    assert record["history"]["unlisted_lives"] > 9_000_000
    assert result.record_path.stat().st_size < 4 * MIB
    assert record["memory"]["rss_bytes"] - few.record["memory"]["rss_bytes"] < 16 * MIB
    assert max(life[1] for life in record["history"]["lives"]) == 8 * MIB
