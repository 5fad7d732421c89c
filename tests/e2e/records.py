"""Records for the command's tests: one that the layer wrote, and small made-up ones."""
import json
import subprocess
from pathlib import Path

from harness import CLQMEM, TIMEOUT_S

FIXTURES = Path(__file__).resolve().parent / "fixtures"
VERSION_1 = FIXTURES / "version-1.json"


def clqmem(*words, status=0, **options):
    """Runs the command. Its output must be UTF-8, whatever it was given."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    result = subprocess.run([CLQMEM, *map(str, words)], encoding="utf-8", timeout=TIMEOUT_S,
                            **options)
    assert result.returncode == status, f"{result.stdout}{result.stderr}"
    return result


def prose(text):
    """The text with its wrapping and its columns undone."""
    return " ".join(text.split())


def queue(id=1, **fields):
    return {"id": id, "device": "cpu", "commands": 100, "peak_depth": 10, "peak_unflushed": 10,
            "peak_held_bytes": 8192, "peak_pinned_bytes": 0, "depth_basis": "exact",
            "bytes_basis": "measured", **fields}


def finding(kind="backlog", frames=(), **fields):
    return {"kind": kind, "severity": "warning", "queue": 1, "message": f"a case of {kind}",
            "fix": "wait", "sites": [{"count": 1, "frames": list(frames)}] if frames else [],
            **fields}


def write_record(path, process=(), **fields):
    path.write_text(json.dumps({
        "format": "clqmem", "version": 1, "complete": True,
        "process": {"pid": 7, "command": "./app", "host": "node", "peak_rss_bytes": 100 << 20,
                    **dict(process)},
        "queues": [queue()], "kernels": [], "findings": [], **fields}))
    return path
