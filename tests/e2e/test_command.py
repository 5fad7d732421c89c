"""Usage, where output goes, colour, and text that must stay text."""
import json
import os
import pty
import re
import resource
import stat

import pytest

from harness import program
from records import VERSION_1, clqmem, finding, prose, queue, write_record


def test_help_lists_commands_whose_own_help_fits_the_screen():
    names = re.findall(r"^  ([a-z]+) ", clqmem("--help").stdout, re.MULTILINE)
    assert {"report", "top", "check", "diff"} <= set(names)
    for name in names:
        text = clqmem(name, "--help").stdout
        assert text.startswith(f"Usage: clqmem {name}") and text == clqmem("help", name).stdout
        assert max(map(len, text.splitlines())) <= 80
    assert re.fullmatch(r"clqmem \d+\.\d+\.\d+\n", clqmem("--version").stdout)


@pytest.mark.parametrize("words, message", [
    ([], "no command given"),
    (["reprot"], "unknown command 'reprot'"),
    ([VERSION_1], "did you mean 'clqmem report"),
    (["report"], "no record given"),
    (["top"], "no record given"),
    (["report", "--colour", VERSION_1], "unknown option '--colour'"),
    (["report", "-xo", "file", VERSION_1], "unknown option '-x'"),
    (["report", VERSION_1, "--format"], "--format needs a value"),
    (["report", "--format", "xml", VERSION_1], "unknown format 'xml'"),
    (["report", "--debug-dir", "/no/such", VERSION_1], "--debug-dir /no/such: No such"),
    (["diff", "--all=yes", VERSION_1, VERSION_1], "--all takes no value"),
    (["diff", VERSION_1], "diff takes two records"),
    (["check", "--max-held", "12X", VERSION_1], "--max-held '12X': the unit"),
    (["check", "--max-depth", "-1", VERSION_1], "--max-depth '-1': not a whole number"),
    (["check", "--allow", "backlgo", VERSION_1], "--allow 'backlgo': no such kind"),
])
def test_bad_usage_is_named(words, message):
    result = clqmem(*words, status=2)
    assert message in result.stderr and result.stdout == ""


def test_output_replaces_a_file_and_keeps_its_mode_and_its_links(tmp_path):
    (target := tmp_path / "report.txt").write_text("old")
    target.chmod(0o640)
    (link := tmp_path / "latest").symlink_to("report.txt")
    assert clqmem("report", "-o", link, VERSION_1).stdout == ""
    assert link.is_symlink() and target.read_text() == clqmem("report", VERSION_1).stdout
    assert stat.S_IMODE(target.stat().st_mode) == 0o640


def test_the_format_follows_the_name_of_the_file_unless_it_is_given(tmp_path):
    clqmem("report", "-o", tmp_path / "a.json", VERSION_1)
    clqmem("report", "-o", tmp_path / "b.json", "--format", "text", VERSION_1)
    assert json.loads((tmp_path / "a.json").read_text())["format"] == "clqmem"
    assert (tmp_path / "b.json").read_text().startswith("clqmem:")


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    (old := tmp_path / "report.txt").write_text("old")
    result = clqmem("report", "-o", old, VERSION_1, status=2,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert f"cannot write {old}: File too large" in result.stderr
    clqmem("report", "-o", old, tmp_path / "missing.json", status=2)
    assert old.read_text() == "old" and list(tmp_path.iterdir()) == [old]


def test_a_write_that_cannot_be_made_is_an_error(tmp_path):
    assert "No such file" in clqmem("report", "-o", tmp_path / "a/b", VERSION_1, status=2).stderr
    assert "Is a directory" in clqmem("report", "-o", tmp_path, VERSION_1, status=2).stderr
    with open("/dev/full", "w") as full:
        for command in "report", "check", "top":
            assert "No space left" in clqmem(command, VERSION_1, stdout=full, status=2).stderr


def test_output_to_a_pipe_or_an_open_stream_is_written_in_place(tmp_path):
    expected = clqmem("report", VERSION_1).stdout
    os.mkfifo(fifo := tmp_path / "fifo")
    with open(os.open(fifo, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        clqmem("report", "-o", fifo, VERSION_1)
        assert reader.read() == expected and fifo.is_fifo()
    (log := tmp_path / "log").write_text("earlier\n")
    with open(log, "a") as stream:
        clqmem("report", "-o", "/dev/stdout", VERSION_1, stdout=stream)
    assert log.read_text() == "earlier\n" + expected


def test_an_input_is_never_overwritten_by_any_name(tmp_path):
    before = (record := write_record(tmp_path / "record.json")).read_bytes()
    (tmp_path / "soft").symlink_to(record)
    os.link(record, tmp_path / "hard")
    for name in "record.json", "soft", "hard":
        assert "also an input" in clqmem("report", "-o", tmp_path / name, record, status=2).stderr
    with open(record) as stream:
        clqmem("report", "-o", record, "-", stdin=stream, status=2)
    assert record.read_bytes() == before


@pytest.mark.parametrize("env, coloured", [
    ({"TERM": "xterm"}, True),
    ({"TERM": "xterm", "NO_COLOR": ""}, True),
    ({"TERM": "xterm", "NO_COLOR": "1"}, False),
    ({"TERM": "dumb"}, False),
])
def test_colour_needs_a_terminal_that_wants_it(tmp_path, env, coloured):
    record = write_record(tmp_path / "r.json", findings=[finding()])
    screen, terminal = pty.openpty()
    clqmem("report", "-o", tmp_path / "file", record, stdout=terminal, env=env)
    clqmem("report", record, stdout=terminal, env=env)
    assert (b"\x1b[" in os.read(screen, 4096)) == coloured
    assert "\x1b" not in (tmp_path / "file").read_text() + clqmem("report", record, env=env).stdout
    os.close(screen)
    os.close(terminal)


HOSTILE = "\x1b[2J</script>\"'%s%n\x9b\u202e\r\n\x07"


def is_plain(text):
    return all(character.isprintable() for character in text.replace("\n", ""))


@pytest.mark.parametrize("command", ["report", "check", "top", "diff"])
def test_hostile_text_stays_text(tmp_path, command):
    frame = {"module": HOSTILE, "function": HOSTILE, "file": HOSTILE, "line": 1}
    paths = [
        write_record(tmp_path / f"\x1b[31m\udcff{rank}.json",
                     process={"command": HOSTILE, "host": HOSTILE, "phase": HOSTILE, "rank": rank},
                     queues=[queue(name=HOSTILE, device=HOSTILE, commands=rank)],
                     kernels=[{"name": HOSTILE, "launches": rank}],
                     findings=[finding(HOSTILE, [frame]), finding(frames=[{"module": HOSTILE}])])
        for rank in (1, 2)]
    text = clqmem(command, *paths, status=int(command == "check")).stdout
    assert is_plain(text) and "\\x1b[2J</script>\"'%s%n\\xc2\\x9b" in text


def test_an_argument_that_is_not_utf8_stays_text_from_the_layer_on(run):
    hostile = run.folder / "\udcff\x1b[2J<script>\""
    hostile.symlink_to(program("loop"))
    record = run(hostile, "launches", "count=10").record_path
    text = clqmem("report", record).stdout
    assert is_plain(text) and '\\xff\\x1b[2J<script>"' in prose(text)
    text = clqmem("report", "--format", "json", record).stdout
    assert is_plain(text) and "<script>" not in text
    assert '\\xff\x1b[2J<script>"' in json.loads(text)["process"]["command"]
