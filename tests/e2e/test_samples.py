"""The samples' command line, and the scripts' advice on a system without apt."""
import shutil

import pytest

from drivers import SOURCE, scripted
from harness import sample


@pytest.mark.parametrize("name, count, batch, said", [
    ("founding", 100, 7, "100 items in 30 launches"),
    ("batched-job", "1,000", 300, "1000 frames in 4 batches"),
])
def test_a_last_batch_may_be_short(run, name, count, batch, said):
    result = run(sample(name), "--count", count, "--batch", batch, layer=False)
    assert result.stdout == f"{said}\nthe result is correct\n"


@pytest.mark.parametrize("name", ["founding", "batched-job"])
def test_a_wrong_result_is_noticed(run, name):
    result = run(sample(name), "--count", 8, "--device", "SIMULATED", driver=scripted(),
                 layer=False, status=1)
    assert "the result is wrong" in result.stdout


@pytest.mark.parametrize("name", ["founding", "batched-job", "backlog"])
def test_an_unchecked_result_is_not_called_correct(run, name):
    result = run(sample(name), "--count", 8, "--unchecked", driver=scripted(), layer=False)
    assert result.stdout.endswith("the result was not checked\n")


@pytest.mark.parametrize("words, status, cause", [
    ("--batch 0", 2, "--batch '0': not between 1 and"),
    ("--count many", 2, "--count 'many': not a whole number"),
    ("fixed", 2, "'fixed': not expected"),
    ("--device abacus", 1, "no OpenCL device matches 'abacus'"),
])
def test_bad_usage_names_the_cause(run, words, status, cause):
    assert cause in run(sample("founding"), *words.split(), layer=False, status=status).stderr


def test_without_apt_the_demo_names_what_is_missing(run, tmp_path):
    for tool in "bash", "dirname", "pkg-config":
        (tmp_path / tool).symlink_to(shutil.which(tool) or "/bin/false")
    result = run(SOURCE / "scripts/demo", layer=False, env={"PATH": tmp_path}, status=1)
    assert "command meson (in Debian, meson)" in result.stderr
    assert "command pkg-config" not in result.stderr
