"""What the command makes of records that are re-saved, damaged, or not records at all."""
import codecs
import gzip
import json
import os
import re
import threading

import pytest

from drivers import SOURCE
from harness import MIB
from records import VERSION_1, clqmem, owned, owner, queue, write_record


def original():
    return json.loads(VERSION_1.read_text())


def rebuilt(value, leaf=lambda leaf: leaf, members=lambda members: members):
    if isinstance(value, dict):
        return members({key: rebuilt(inner, leaf, members) for key, inner in value.items()})
    if isinstance(value, list):
        return [rebuilt(inner, leaf, members) for inner in value]
    return leaf(value)


def with_unknown_keys(record):
    return rebuilt(record, members=lambda members: {**members, "x-note": ["<é>", {"a": 1.5}]})


def as_floats(record):
    return rebuilt(record, leaf=lambda leaf: float(leaf) if type(leaf) is int else leaf)


def leaves(value, place=""):
    if isinstance(value, (dict, list)):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, f"{place}/{key}")
    else:
        yield place, value


def as_json(path):
    return json.loads(clqmem("report", "--format", "json", path).stdout)


@pytest.mark.parametrize("path", sorted(VERSION_1.parent.glob("*.json")),
                         ids=lambda path: path.stem)
def test_a_record_of_each_release_opens_whole(path):
    """A fixture stands for every record that its release wrote, so it is never made anew."""
    assert set(leaves(json.loads(path.read_text()))) <= set(leaves(as_json(path)))


def test_the_sums_of_the_first_release_become_owners():
    record, old = as_json(VERSION_1), json.loads(VERSION_1.read_text())["peak_memory"]
    owners = {owner["cause"]: owner["peak_bytes"] for owner in record["owners"]}
    assert owners["command"] == old["command_bytes"] > 0
    assert sum(owners.values()) == record["host"]["peak_bytes"]
    assert "replays" not in record


def test_what_an_owner_does_not_have_is_dropped(tmp_path):
    stray = {**owner(1, keeper={"id": 0, "frames": [{"line": 3}]}), "device_index": 9}
    (read,) = as_json(write_record(tmp_path / "r.json", **owned(stray)))["owners"]
    assert (read["device_index"], read["keeper"]["frames"]) == (0, [])


def test_no_key_of_version_1_has_become_unknown(tmp_path):
    """An unknown key is passed through unread, so a bad value under it would go unnoticed."""
    places = {re.sub(r"/\d+", "", place): place for place, _ in leaves(original())}
    paths = []
    for place in places.values():
        *owners, last = (int(key) if key.isdigit() else key for key in place.split("/")[1:])
        owner = record = original()
        for key in owners:
            owner = owner[key]
        owner[last] = {}
        paths.append(tmp_path / f"{len(paths)}.json")
        paths[-1].write_text(json.dumps(record))
    assert f"{len(paths) - 10} more cannot be read" in clqmem("report", *paths, status=2).stderr


def test_the_manual_describes_every_field():
    tables = "".join(path.read_text() for path in SOURCE.glob("src/profile/schema*.c"))
    fields = re.findall(r'\b(?:NUMBER|OPTIONAL|TRIPLE|BOOL|STRING|ENUM|OBJECT|ARRAY|KIND)\("?(\w+)',
                        tables)
    described = re.findall(r"`(\w+)`", (SOURCE / "docs/record.md").read_text())
    assert len(fields) > 100 and set(fields) - {"key"} - set(described) == set()


RESAVED = {
    "indented": lambda record: json.dumps(record, indent="\t").encode(),
    "crlf": lambda record: json.dumps(record, indent=2).replace("\n", "\r\n").encode() + b"\r\n",
    "byte-order mark": lambda record: json.dumps(record).encode("utf-8-sig"),
    "keys reordered": lambda record: json.dumps(record, sort_keys=True).encode(),
    "unknown keys": lambda record: json.dumps(with_unknown_keys(record)).encode(),
    "floats": lambda record: json.dumps(as_floats(record)).encode(),
    "utf-16": lambda record: json.dumps(record).encode("utf-16"),
    "utf-16be": lambda record: codecs.BOM_UTF16_BE + json.dumps(record).encode("utf-16-be"),
    "utf-16, no mark": lambda record: json.dumps(record).encode("utf-16-le"),
}


@pytest.mark.parametrize("form", RESAVED)
def test_a_resaved_record_reads_the_same(tmp_path, form):
    path = tmp_path / "resaved.json"
    path.write_bytes(RESAVED[form](original()))
    assert clqmem("report", path).stdout == clqmem("report", VERSION_1).stdout
    assert set(leaves(original())) <= set(leaves(as_json(path)))


def test_json_keeps_unknown_keys(tmp_path):
    path = tmp_path / "annotated.json"
    path.write_text(json.dumps(with_unknown_keys(original())))
    assert set(leaves(with_unknown_keys(original()))) <= set(leaves(as_json(path)))
    assert "<" not in clqmem("report", "-f", "json", path).stdout


@pytest.mark.parametrize("rounded", ["9223372036854775808", "9.223372036854776e18"])
def test_the_largest_number_survives_a_tool_that_holds_doubles(tmp_path, rounded):
    path = write_record(tmp_path / "r.json", queues=[queue(commands="HERE")])
    path.write_text(path.read_text().replace('"HERE"', rounded))
    assert as_json(path)["queues"][0]["commands"] == 2**63 - 1


def test_an_absent_optional_figure_is_unknown_and_not_zero(tmp_path):
    record = as_json(write_record(tmp_path / "r.json", kernels=[{"name": "k"}]))
    assert record["kernels"][0]["registers"] is None and record["process"]["rank"] is None


def edited(**fields):
    return json.dumps({**original(), **fields}).encode()


def without(key):
    return {name: value for name, value in queue().items() if name != key}


BAD = {
    "empty": (lambda: b"", "empty"),
    "blank": (lambda: codecs.BOM_UTF8 + b" \r\n", "empty"),
    "text": (lambda: b"clqmem: no warnings\n", "not a clqmem record"),
    "binary": (lambda: b"\x7fELF" + bytes(100), "not a clqmem record"),
    "other json": (lambda: b'{"traceEvents": []}', "not a clqmem record"),
    "other format": (lambda: edited(format="heaptrack"), "not a clqmem record"),
    "list": (lambda: b"[" + edited() + b"]", "a list of records"),
    "gzip": (lambda: gzip.compress(edited()), "gzip"),
    "newer": (lambda: edited(version=2, queues="changed"), "version 2, newer"),
    "no version": (lambda: b'{"format": "clqmem"}', "version is missing"),
    "bare": (lambda: b'{"format": "clqmem", "version": 1}', "complete is missing"),
    "two records": (lambda: edited() + edited(), "damaged: not valid JSON at line 1"),
    "twice a key": (lambda: edited()[:-1] + b', "findings": []}', "duplicate object key"),
    "latin-1": (lambda: edited(note="X").replace(b'"X"', b'"caf\xe9 noir"'), "not UTF-8"),
    "half a utf-16 unit": (lambda: edited().decode().encode("utf-16")[:101], "cut short"),
    "nul": (lambda: edited(note="a\0b"), "a string in line 1 holds \\u0000"),
    "deep": (lambda: b'{"a":' + b"[" * 100000, "limit is 32 levels"),
    "large": (lambda: edited() + b" " * (32 * MIB), "limit for a record is 32.0 MiB"),
    "many values": (lambda: b'{"a":[' + b"{}," * 2000000 + b"0]}", "2,000,000 values"),
    "no figure": (lambda: edited(queues=[without("peak_depth")]),
                  "queues[0].peak_depth is missing"),
    "string": (lambda: edited(queues=[queue(), queue(commands="9")]), 'queues[1].commands is "9"'),
    "negative": (lambda: edited(queues=[queue(commands=-1)]), "queues[0].commands is -1"),
    "fraction": (lambda: edited(queues=[queue(commands=1.5)]), "queues[0].commands is 1.5"),
    "huge": (lambda: edited(queues=[queue(commands=10**30)]), "queues[0].commands is 1e+30"),
    "null": (lambda: edited(findings=None), "findings is null, and should be a list"),
    "word": (lambda: edited(queues=[queue(depth_basis="\x1b[2J")]), 'is "\\x1b[2J", and should'),
    "triple": (lambda: edited(kernels=[{"local_size": [1, 2]}]), "a list of three numbers"),
    "device": (lambda: edited(**owned(owner(1, device_index=1), devices=[{}])),
               "owners[0].device_index is 1, and devices lists 1"),
    "point": (lambda: edited(timeline=[{}, {"devices": [{"bytes": 1}]}]),
              "timeline[1].devices lists 1, and devices only 0"),
}


@pytest.mark.parametrize("kind", BAD)
def test_a_bad_record_gets_one_line_with_the_file_and_the_cause(tmp_path, kind):
    contents, cause = BAD[kind]
    path = tmp_path / "bad.json"
    path.write_bytes(contents())
    result = clqmem("report", path, status=2)
    (line,) = result.stderr.splitlines()
    assert result.stdout == "" and cause in line.split(f"clqmem: {path}: ")[1]


def test_nesting_at_the_limit_and_brackets_in_strings_are_fine(tmp_path):
    deep = json.loads("[" * 31 + "]" * 31)
    record = as_json(write_record(tmp_path / "r.json", deep=deep, text='\\"' + "[" * 99))
    assert record["deep"] == deep


def test_a_record_cut_anywhere_is_called_cut_short(tmp_path):
    whole = json.dumps({"format": "clqmem", "process": {"command": "é€😀\x1b}", "rank": None},
                        "complete": False, "queues": [{}, {"id": 1.25e30}], "more": True},
                       ensure_ascii=False).encode()
    for length in range(1, len(whole)):
        (tmp_path / "cut.json").write_bytes(whole[:length])
        assert "cut short" in clqmem("report", tmp_path / "cut.json", status=2).stderr, length


@pytest.mark.parametrize("words", [["check"], ["top"], ["diff", VERSION_1], ["report", VERSION_1]])
def test_every_reader_fails_on_a_missing_record(tmp_path, words):
    result = clqmem(*words, tmp_path / "none.json", status=2)
    assert result.stdout == "" and "none.json: cannot open it: No such file" in result.stderr


def test_what_is_not_a_file_gets_an_error_and_no_hang(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    assert "a folder" in clqmem("report", tmp_path, status=2).stderr
    assert "nothing was written" in clqmem("report", tmp_path / "fifo", status=2).stderr
    assert "too large" in clqmem("report", "/dev/zero", status=2).stderr


def test_a_record_may_come_through_a_pipe(tmp_path):
    expected = clqmem("report", VERSION_1).stdout
    assert clqmem("report", "-", input=VERSION_1.read_text()).stdout == expected
    os.mkfifo(fifo := tmp_path / "fifo")
    threading.Thread(target=fifo.write_bytes, args=[VERSION_1.read_bytes()], daemon=True).start()
    assert clqmem("report", fifo).stdout == expected
