"""Which packages the scripts pass over, which skips CI accepts, and which includes lint does."""
import os
import shutil
import subprocess
import sys

import pytest

from drivers import SOURCE

LIST = """# A comment.
bash                     command:bash        optional
clqmem-absent-optional   command:absent-one  optional
clqmem-absent-required   command:absent-two
"""


@pytest.fixture
def project(tmp_path):
    """The scripts and the harness, with a list of packages of the test's own."""
    for folder in "scripts", "tests/e2e":
        shutil.copytree(SOURCE / folder, tmp_path / folder,
                        ignore=shutil.ignore_patterns("test_*", "__pycache__"))
    (tmp_path / "scripts/packages/test").write_text(LIST)
    return tmp_path


def test_only_an_optional_package_is_passed_over(project):
    missing = subprocess.run(["bash", "-c", "source scripts/common.sh && missing_packages test"],
                             cwd=project, check=True, capture_output=True, text=True).stdout
    (line,) = missing.splitlines()
    assert "clqmem-absent-required" in line


@pytest.mark.parametrize("source, status, text", [
    ("def test(): need(False, 'clqmem-absent-optional')", 0, "lacks clqmem-absent-optional"),
    ("def test(): need(False, 'clqmem-absent-required')", 1, "is missing"),
    ("def test(): need(False, 'bash')", 1, "bash is missing"),
    ("@pytest.mark.drivers()\ndef test(driver): pass", 0, "needs an NVIDIA GPU"),
    ("def test(): pytest.skip('no mood')", 1, "refuses this skip: no mood"),
    ("@pytest.mark.skip\ndef test(): pass", 1, "refuses this skip"),
    ("pytest.importorskip('absent_module')", 2, "refuses this skip"),
], ids=["lacking", "required", "on-offer", "nvidia", "call", "mark", "module"])
def test_strict_skips(project, source, status, text):
    folder = project / "tests/e2e"
    (folder / "test_one.py").write_text(f"import pytest\nfrom harness import need\n{source}\n")
    env = {name: value for name, value in os.environ.items() if name != "CLQMEM_TEST_DRIVER"}
    result = subprocess.run([sys.executable, "-m", "pytest", "--strict-skips"], cwd=folder, env=env,
                            capture_output=True, text=True)
    assert (result.returncode, text in result.stdout) == (status, True), result.stdout


ONE_WAY = {
    "src/base/a.h": [], "src/base/a.c": ["base/a.h"], "src/base/b.h": ["base/a.h"],
    "src/base/c.h": ["base/b.h"], "src/cli/views/v.h": ["base/c.h", "generated.inc"],
    "src/cli/main.c": ["cli/views/v.h"], "layer/os/o.h": ["base/a.h"],
    "layer/queue/q.h": ["os/o.h"], "layer/entry.c": ["queue/q.h"],
}


@pytest.mark.parametrize("change, fault", [
    ({}, ""),
    ({"src/base/b.c": ["cli/views/v.h"]}, "src/base may not use src/cli/views"),
    ({"layer/os/o.c": ["queue/q.h"]}, "layer/os may not use layer/queue"),
    ({"layer/os/o.c": ["../queue/q.h"]}, "layer/os may not use layer/queue"),
    ({"layer/entry.c": ["cli/views/v.h"]}, "layer/entry.c may not use src/cli/views"),
    ({"src/base/a.c": ["base/c.h"]}, "src/base: a circle of includes: c -> b -> a -> c"),
    ({"layer/queue/extra/e.c": []}, "layer/queue/extra has no rank"),
    ({"layer/stray.c": []}, "layer has no rank"),
], ids=["one-way", "back", "back-in-layer", "relative", "across", "circle", "folder", "stray"])
def test_includes_must_run_one_way(tmp_path, change, fault):
    for name, headers in {**ONE_WAY, **change}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("".join(f'#include "{header}"\n' for header in headers))
    result = subprocess.run([SOURCE / "scripts/directions.py", tmp_path], capture_output=True,
                            text=True)
    assert result.returncode == len(result.stderr.splitlines()) == bool(fault), result.stderr
    assert fault in result.stderr
