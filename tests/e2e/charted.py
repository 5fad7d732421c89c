"""A made-up record with something in every chart and table, for the HTML and trace tests."""
import json
import subprocess

from harness import CLQMEM, KIB, MIB, TIMEOUT_S

MS = 1_000_000
STEP_MS = 100
STEPS = 20
HOSTILE = '</script><img src=x onerror="document.title=1">\'"<!--\x1b[31m\u202e'
HOSTILE_SHOWN = '</script><img src=x onerror="document.title=1">\'"<!--' \
    r"\x1b[31m\xe2\x80\xae"


def site(line, count):
    frames = [{"file": "/src/solver.c", "line": line, "function": "step"},
              {"file": "/src/solver.c", "line": 90, "function": "main"}]
    return {"role": "enqueued at", "what": "relax", "count": count, "bytes": count * KIB,
            "sampled": True, "frames": frames}


def point(step):
    """Queue 1 gains 1,000 commands of 1 KiB at each step; queue 2 is busy only at step 5."""
    levels = [{"queue": 1, "depth": 1000 * step, "unflushed": 1001 * step,
               "held_bytes": 1000 * KIB * step}]
    if step == 5:
        levels.append({"queue": 2, "depth": 7, "unflushed": 3, "held_bytes": 7 * KIB})
    memory = {"time_ns": step * STEP_MS * MS, "command_bytes": 1000 * KIB * step,
              "buffer_bytes": 8 * MIB, "rss_bytes": (40 + step) * MIB, "device_bytes": 512 * MIB,
              "rest_bytes": 3 * MIB, "freed_bytes": 2 * MIB}
    return {"memory": memory, "levels": levels}


def span(queue, name, start_ms, end_ms, commands=1):
    return {"queue": queue, "name": name, "start_ns": start_ms * MS, "end_ns": end_ms * MS,
            "commands": commands}


def make(rank=None, warned=True):
    finding = {"kind": "backlog", "severity": "warning", "queue": 1, "time_ns": 900 * MS,
               "message": "queue 1 holds 19.5 MiB", "fix": "wait on an older event",
               "details": [{"label": "each costs", "text": "1.0 KiB"}], "sites": [site(41, 20000)]}
    return {
        "format": "clqmem", "version": 1, "complete": True,
        "process": {"pid": 100, "command": "./solver --fast", "host": f"node{(rank or 0) // 50}",
                    "rank": rank, "started_unix_ms": 5000 + (rank or 0),
                    "elapsed_ns": STEPS * STEP_MS * MS, "peak_rss_bytes": 60 * MIB},
        "findings": [finding] if warned else [],
        "queues": [
            {"id": 1, "name": "compute", "device": "Tahiti", "commands": 20020, "peak_depth": 20000,
             "peak_unflushed": 20020, "bytes_per_command": KIB, "peak_held_bytes": 20000 * KIB,
             "peak_pinned_bytes": 0, "depth_basis": "exact", "bytes_basis": "measured"},
            {"id": 2, "device": "Tahiti", "commands": 9, "peak_depth": 7, "peak_unflushed": 3,
             "bytes_per_command": KIB, "peak_held_bytes": 7 * KIB, "out_of_order": True,
             "peak_pinned_bytes": 0, "depth_basis": "upper_bound", "bytes_basis": "estimate"}],
        "kernels": [
            {"name": "relax", "launches": 20000, "bytes_per_launch": 900, "dimensions": 2,
             "global_size": [64, 32, 1], "local_size": [8, 8, 1], "registers": 40,
             "timed_launches": 20000, "device_ns": 800 * MS},
            {"name": "norm", "launches": 9, "bytes_per_launch": 2 * KIB},
            {"name": "halo", "launches": 100, "bytes_per_launch": 3 * MIB, "registers": 128}],
        "sites": [site(41, 20000), site(7, 29)],
        "objects": {"buffer": {"created": 3, "live": 1, "peak_live": 3}},
        "peak_memory": point(STEPS)["memory"],
        "phases": [{"name": "load", "entered": 1}, {"name": "solve", "entered": 1}],
        "marks": [{"name": "load", "time_ns": 0}, {"name": "solve", "time_ns": 400 * MS}],
        "timeline": [point(step) for step in range(STEPS + 1)],
        "timing": {"spans": [span(2, "norm", 450, 700), span(1, "relax", 1000, 1800, 64),
                             span(2, "halo", 600, 900), span(1, "relax", 100, 600)]},
    }


def hostile(value, key=None):
    """`value` with HOSTILE in place of all the text that a program or a driver chooses."""
    if isinstance(value, dict):
        return {name: hostile(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [hostile(item) for item in value]
    fixed = key in ("format", "severity", "depth_basis", "bytes_basis")
    return HOSTILE if isinstance(value, str) and not fixed else value


def convert(folder, output_format, *records):
    """Gives the file that `clqmem report` makes of records, each a dict or a path."""
    paths = []
    for number, record in enumerate(records):
        if isinstance(record, dict):
            text = json.dumps(record, ensure_ascii=False)
            record = folder / f"record-{number}.json"
            record.write_text(text, "utf-8")
        paths.append(record)
    output = folder / f"report.{output_format}"
    subprocess.run([CLQMEM, "report", "--format", output_format, "-o", output, *paths],
                   check=True, timeout=TIMEOUT_S)
    return output
