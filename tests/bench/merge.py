#!/usr/bin/python3
"""Times `clqmem report` on a job made of copies of one record, beside Python's json.load."""

import argparse
import json
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from pairs import estimate, interleave

SOURCE = Path(__file__).resolve().parents[2]
RANKS_PER_HOST = 8


def write_job(folder: Path, record_path: Path, ranks: int, points: int) -> list[Path]:
    record = json.loads(record_path.read_text(encoding="utf-8"))
    record["timeline"] = (record["timeline"] * points)[:points]
    paths = [folder / f"{rank}.json" for rank in range(ranks)]
    for rank, path in enumerate(paths):
        record["process"].update(host=f"node{rank // RANKS_PER_HOST}", rank=rank)
        path.write_text(json.dumps(record, separators=(",", ":")))
    return paths


def time_parsing(paths: list[Path]) -> float:
    start = time.monotonic()
    for path in paths:
        json.loads(path.read_bytes())
    return time.monotonic() - start


def time_report(command: Path, form: str, paths: list[Path]) -> float:
    start = time.monotonic()
    subprocess.run([command, "report", "--format", form, *paths], stdout=subprocess.DEVNULL,
                   check=True)
    return time.monotonic() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--build", type=Path, default=SOURCE / "build", help="the build tree")
    parser.add_argument("--record", type=Path, help="the record to copy",
                        default=SOURCE / "tests/e2e/fixtures/cards/h200-holes.json")
    parser.add_argument("--ranks", type=int, default=1000, help="how many copies")
    parser.add_argument("--points", type=int, default=256, help="the length of each timeline")
    parser.add_argument("--pairs", type=int, default=6, help="how many times to run each")
    parser.add_argument("--format", default="text", help="of the report")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        paths = write_job(Path(folder), options.record, options.ranks, options.points)
        mebibytes = sum(path.stat().st_size for path in paths) / 2**20
        pairs = interleave(
            [lambda: time_parsing(paths),
             lambda: time_report(options.build / "src/cli/clqmem", options.format, paths)],
            options.pairs)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_s = (usage.ru_utime + usage.ru_stime) / options.pairs
    ratio = estimate([merging / parsing for parsing, merging in pairs])
    print(f"{options.ranks:,} records, {mebibytes:.1f} MiB: merged in "
          f"{statistics.median(merging for _, merging in pairs):.2f} s with {cpu_s:.2f} s of "
          f"CPU, {ratio.median:.2f} times Python's json.load ({ratio.low:.2f} to {ratio.high:.2f})")


if __name__ == "__main__":
    main()
