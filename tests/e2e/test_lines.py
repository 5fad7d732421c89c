"""Source lines. The truth is found by searching the source text."""
import json
import os
import re
import shutil
import socket
import subprocess
import time

import pytest

from harness import need_command
from records import FIXTURES, clqmem, finding, prose, write_record

# Prints the offset that the layer would record for the call to `enqueue`.
PROGRAM = """\
#include <stdio.h>
extern char __executable_start[];
volatile int calls;
__attribute__((noinline)) void enqueue(void)
{
    printf("%ld\\n", (long)((char *)__builtin_return_address(0) - 1 - __executable_start));
}
static inline __attribute__((always_inline)) void helper(void)
{
    enqueue(); /* in helper */
    calls++;
}
int main(void)
{
    helper(); /* in main */
    return 0;
}
"""


def line_of(source, mark):
    (line,) = (number for number, text in enumerate(source.splitlines(), 1) if mark in text)
    return line


EXPECTED = [("helper", line_of(PROGRAM, "in helper")), ("main", line_of(PROGRAM, "in main"))]
NO_LINE = [("recorded", 0)]


def tool(name, *words, cwd):
    return subprocess.run([need_command(name), *words], cwd=cwd, check=True, text=True,
                          stdout=subprocess.PIPE).stdout


def build(folder, *flags, compiler="cc", source=PROGRAM):
    folder.mkdir(exist_ok=True)
    (folder / "app.c").write_text(source)
    tool(compiler, "-g", "-O2", "-fPIE", "-pie", "-Wl,--build-id", *flags, "app.c", "-o", "app",
         cwd=folder)


def record_of(folder, module=None, **process):
    build_id = re.search(r"Build ID: (\w+)", tool("readelf", "-n", "app", cwd=folder))
    frame = {"module": module or str(folder / "app"), "build_id": build_id and build_id[1],
             "offset": int(subprocess.check_output(folder / "app")), "function": "recorded"}
    return write_record(folder / "record.json", process, findings=[finding(frames=[frame])])


def frames_of(*words, **options):
    record = json.loads(clqmem("report", "--format", "json", *words, **options).stdout)
    return record["findings"][0]["sites"][0]["frames"]


def lines_of(*words, **options):
    return [(frame["function"], frame["line"]) for frame in frames_of(*words, **options)]


@pytest.mark.parametrize("compiler, flags", [
    ("cc", "-O0"), ("cc", "-O2"), ("cc", "-gdwarf-4"), ("cc", "-gz"), ("cc", "-flto"),
    ("cc", "-gsplit-dwarf"), ("clang", "-O2"),
])
def test_an_inlined_helper_is_shown_with_its_caller(tmp_path, compiler, flags):
    build(tmp_path, flags, compiler=compiler)
    record = record_of(tmp_path)
    assert lines_of(record) == EXPECTED
    assert {frame["file"] for frame in frames_of(record)} == {str(tmp_path / "app.c")}
    text = prose(clqmem("report", record).stdout)
    assert "app.c:{1} in {0}, from app.c:{3} in {2}".format(*EXPECTED[0], *EXPECTED[1]) in text


def test_lines_saved_as_json_outlive_the_binary_and_are_not_added_twice(tmp_path):
    build(tmp_path)
    clqmem("report", "-o", saved := tmp_path / "saved.json", record_of(tmp_path))
    assert lines_of(saved) == EXPECTED
    (tmp_path / "app").unlink()
    assert lines_of(saved) == EXPECTED


def test_a_rebuilt_binary_gives_no_line_until_the_old_one_is_found(tmp_path):
    build(tmp_path)
    record = record_of(tmp_path)
    (tmp_path / "kept").mkdir()
    shutil.copy(tmp_path / "app", tmp_path / "kept")
    build(tmp_path, source="\n\n" + PROGRAM)
    assert lines_of(record) == NO_LINE
    assert "has been rebuilt" in prose(clqmem("report", record).stdout)
    assert lines_of("--debug-dir", tmp_path / "kept", record) == EXPECTED


def test_with_no_build_id_only_a_file_older_than_the_run_is_trusted(tmp_path):
    build(tmp_path, "-Wl,--build-id=none")
    now_ms, host = int(time.time() * 1000) + 1, socket.gethostname()
    assert lines_of(record_of(tmp_path, host=host, started_unix_ms=now_ms)) == EXPECTED
    assert lines_of(record_of(tmp_path, host=host + "2", started_unix_ms=now_ms)) == NO_LINE
    record = record_of(tmp_path, host=host, started_unix_ms=now_ms - 3600000)
    assert lines_of(record) == NO_LINE
    assert "-Wl,--build-id" in clqmem("report", record).stdout


def split_off(folder, debug_file):
    debug_file.parent.mkdir(parents=True, exist_ok=True)
    tool("objcopy", "--only-keep-debug", "app", debug_file, cwd=folder)
    tool("objcopy", "--strip-all", f"--add-gnu-debuglink={debug_file}", "app", cwd=folder)


@pytest.mark.parametrize("name", ["symbols.dbg", ".debug/symbols.dbg"])
def test_a_separate_debug_file_is_found_by_its_link_unless_it_is_stale(tmp_path, name):
    build(tmp_path)
    split_off(tmp_path, tmp_path / name)
    record = record_of(tmp_path)
    assert lines_of(record) == EXPECTED
    build(other := tmp_path / "other", source="\n" + PROGRAM)
    split_off(other, tmp_path / name)
    assert lines_of(record) == NO_LINE


def test_a_separate_debug_file_is_found_by_build_id(tmp_path):
    build(tmp_path, "-Wl,--build-id=0xabcdef0123456789")
    split_off(tmp_path, tmp_path / "debug/.build-id/ab/cdef0123456789.debug")
    record = record_of(tmp_path, module="/on/another/machine")
    assert "not on this machine" in prose(clqmem("report", record).stdout)
    assert lines_of("--debug-dir", tmp_path / "debug", record) == EXPECTED


def test_missing_debug_information_is_explained_and_no_server_is_asked(tmp_path):
    build(tmp_path, "-g0")
    with socket.create_server(("127.0.0.1", 0)) as server:
        env = {**os.environ, "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}",
               "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache"), "DEBUGINFOD_TIMEOUT": "1"}
        assert "build it with -g" in prose(clqmem("report", record_of(tmp_path), env=env).stdout)
        server.setblocking(False)
        pytest.raises(BlockingIOError, server.accept)


@pytest.mark.parametrize("rebuilt", [False, True])
def test_a_library_under_a_known_line_is_mentioned_only_if_it_was_rebuilt(tmp_path, rebuilt):
    build(tmp_path, "-g0", "-Wl,--build-id=0xabcdef01")
    build_id = "12345678" if rebuilt else "abcdef01"
    frames = [{"module": str(tmp_path / "app"), "build_id": build_id}, {"file": "a.py", "line": 3}]
    record = write_record(tmp_path / "r.json", findings=[finding(frames=frames)])
    assert ("No source lines" in clqmem("report", record).stdout) == rebuilt


def test_a_path_that_is_not_utf8_is_found_from_its_spelling(tmp_path):
    build(folder := tmp_path / "caf\udce9 x")
    record = record_of(folder, module=f"{tmp_path}/caf\\xe9 x/app")
    assert lines_of(record) == EXPECTED
    assert frames_of(record)[0]["file"] == f"{tmp_path}/caf\\xe9 x/app.c"


@pytest.mark.parametrize("module", ["fifo", "app.c", "cut", "."])
def test_a_module_that_is_no_binary_gives_no_line_and_no_hang(tmp_path, module):
    build(tmp_path)
    os.mkfifo(tmp_path / "fifo")
    (tmp_path / "cut").write_bytes((tmp_path / "app").read_bytes()[:2000])
    assert lines_of(record_of(tmp_path, module=str(tmp_path / module))) == NO_LINE


def test_code_that_the_linker_discarded_never_lends_its_lines(tmp_path):
    unused = "extern volatile int calls;\nvoid unused(void) {\n" + "calls++;\n" * 1000 + "}\n"
    (tmp_path / "unused.c").write_text(unused)
    build(tmp_path, "-ffunction-sections", "-Wl,--gc-sections", "unused.c")
    assert lines_of(record_of(tmp_path)) == EXPECTED


def test_an_event_leak_is_reported_at_the_line_of_its_first_launch(run):
    source = FIXTURES / "two_stages.c"
    tool("cc", "-g", "-O1", source, "-o", "app", "-lOpenCL", cwd=run.folder)
    result = run(run.folder / "app")
    assert result.warning_kinds == ["event-leak"]
    # The host's owners are a sample, which can give the second line up to about 100 KiB.
    text, _ = clqmem("report", result.record_path).stdout.split("\nhost: ")
    first, second = (line_of(source.read_text(), mark) for mark in ("NULL, &kept)", "&released)"))
    assert f"two_stages.c:{first} " in prose(text) and f"two_stages.c:{second} " not in prose(text)


@pytest.mark.parametrize("level, function", [("-O0", "solver::step"), ("-O2", "step")])
def test_the_cpp_bindings_are_passed_over(run, level, function):
    source = FIXTURES / "bindings.cpp"
    tool("c++", "-g", level, source, "-o", "app", "-lOpenCL", cwd=run.folder)
    frame = frames_of(run(run.folder / "app").record_path)[0]
    assert (frame["file"], frame["line"]) == (str(source), line_of(source.read_text(), "the call"))
    assert frame["function"] == function


def test_a_python_frame_keeps_its_line(tmp_path):
    frame = {"module": None, "function": "step", "file": "/jobs/solve.py", "line": 6}
    record = write_record(tmp_path / "r.json", findings=[finding(frames=[frame])])
    assert "solve.py:6 in step" in clqmem("report", record).stdout
