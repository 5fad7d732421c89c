"""What the tests of the Python package, its plugin and installing have in common."""
import importlib.util
import json
import sys
import textwrap

from drivers import BUILD
from harness import need

PACKAGE = BUILD / "python"
WITH_QUEUE = """
import numpy as np
import pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
"""


def python(run, *words, package=PACKAGE, env=None, layer=False, **options):
    need(importlib.util.find_spec("pyopencl"), "python3-pyopencl")
    return run(sys.executable, *words, layer=layer, **options,
               env={"PYTHONPATH": package, "XDG_CACHE_HOME": run.folder, **(env or {})})


def write_job(run, *parts):
    """Joins the parts into one program, which has imported clqmem."""
    source = "\n".join(["import clqmem, json", *map(textwrap.dedent, parts)])
    (run.folder / "job.py").write_text(source, encoding="utf-8")
    return "job.py"


def script(run, *parts, **options):
    return python(run, write_job(run, *parts), **options)


def snapshot_after(run, *parts, **options):
    return json.loads(script(run, *parts, "print(json.dumps(clqmem.snapshot()))", **options).stdout)
