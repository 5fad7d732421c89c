"""Installing with pip, into a fresh environment outside the sources."""
import importlib.util
import shutil
import sys

import pytest

from harness import need
from loading import LINKED, clqmem
from test_install import clone, repository, tool  # noqa: F401

SUITE = """
import pyopencl as cl, pytest
@pytest.mark.clqmem_limit("1M")
def test_large():
    cl.Buffer(cl.Context(cl.get_platforms()[0].get_devices()), 0, 8 << 20)
"""
OFFLINE = "--no-build-isolation", "--no-index", "--no-deps"


@pytest.fixture
def environment(run):
    """It sees the system's packages, for meson-python, pytest and pyopencl."""
    need(importlib.util.find_spec("mesonpy"), "python3-mesonpy")
    tool(run, sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", "venv")
    return run.folder / "venv/bin"


def pip(run, environment, *words):
    tool(run, str(environment / "python"), "-m", "pip", *words, *OFFLINE)


def try_it(run, environment):
    shutil.rmtree(run.folder / "work")
    result = clqmem(run, "run", "-o", "out.json", "sh", "-c",
                    f"grep SigIgn /proc/self/status; {LINKED}", command=environment / "clqmem")
    assert result.queue["waits"] == 1
    assert result.stdout.startswith(run("grep", "SigIgn", "/proc/self/status", layer=False).stdout)
    (run.folder / "test_it.py").write_text(SUITE)
    for plugin in [], ["-p", "clqmem.pytest_plugin"]:
        assert "over its limit" in run(environment / "python", "-m", "pytest", *plugin, "--clqmem",
                                       "test_it.py", layer=False, status=1).stdout


def test_from_a_git_url(run, clone, environment):  # noqa: F811
    pip(run, environment, "install", f"git+file://{clone}")
    try_it(run, environment)


@pytest.mark.slow
def test_from_a_wheel(run, clone, environment):  # noqa: F811
    pip(run, environment, "wheel", clone, "--wheel-dir=wheels")
    pip(run, environment, "install", *run.folder.glob("wheels/clqmem-*.whl"))
    try_it(run, environment)
