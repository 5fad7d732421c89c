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


def frame(line, function="main", file="app.py", **fields):
    return {"file": file, "line": line, "function": function, **fields}


def owner(size, *frames, cause="buffer", site=(), **fields):
    """One on the host, unless it is given a device_index."""
    return {"cause": cause, "place": "device" if "device_index" in fields else "host",
            "site": {"id": 1, "frames": list(frames), **dict(site)}, "count": 1, "bytes": size,
            "peak_bytes": size, **fields}


def owned(*owners, devices=()):
    """The fields of a record that has these owners. Each place has the sum of its own."""
    def sums(index):
        return {key: sum(each[key] for each in owners if each.get("device_index") == index)
                for key in ("bytes", "peak_bytes")}

    return {"has_owners": True, "host": sums(None),
            "owners": [{"id": id, **each} for id, each in enumerate(owners, 1)],
            "devices": [{"name": "gpu", "own_memory": True, **sums(index), **device}
                        for index, device in enumerate(devices)]}


def write_record(path, process=(), **fields):
    path.write_text(json.dumps({
        "format": "clqmem", "version": 1, "complete": True,
        "process": {"pid": 7, "command": "./app", "host": "node", "peak_rss_bytes": 100 << 20,
                    **dict(process)},
        "queues": [queue()], "kernels": [], "findings": [], **fields}))
    return path
