"""clqmem top, in a tmux server of the test's own."""
import os
import re
import shlex
import subprocess
import tempfile

import pytest

from drivers import BUILD
from harness import CLQMEM, MIB, need_command, program, wait_until
from records import clqmem, finding, frame, owned, owner, prose, queue, write_record


class Terminal:
    def __init__(self, socket):
        self._socket = socket

    def tmux(self, *words, check=True):
        command = [need_command("tmux"), "-u", "-f", "/dev/null", "-S", self._socket, *words]
        return subprocess.run(command, check=check, capture_output=True, encoding="utf-8").stdout

    def start(self, *records, env="NO_COLOR="):
        # Some versions of pytest load readline, which exports a size that curses would keep to.
        top = shlex.join(["env", "-u", "LINES", "-u", "COLUMNS", "LC_ALL=C.UTF-8", env,
                          str(CLQMEM), "top", *map(str, records)])
        self.tmux("new-session", "-d", "-x", "80", "-y", "24", "sh", "-c",
                  f"{top}; echo status $?; stty -a; read line")

    def screen(self, *options):
        return self.tmux("capture-pane", "-p", *options)

    def wait_for(self, *patterns, without=None):
        """A screen may be caught half drawn, so all that is asked of it must be waited for."""
        def shows_all():
            screen = self.screen()
            return (all(re.search(pattern, screen, re.MULTILINE) for pattern in patterns)
                    and not (without and without in screen))
        wait_until(shows_all, patterns)

    def press(self, key):
        self.tmux("send-keys", key)


@pytest.fixture
def terminal():
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        terminal = Terminal(f"{folder}/tmux")
        yield terminal
        terminal.tmux("kill-server", check=False)


def test_it_waits_for_a_program_follows_it_and_gives_the_terminal_back(run, terminal):
    record = run.folder / "live.json"
    terminal.start(record)
    terminal.wait_for("waiting for")
    running = run.start(program("loop"), "launches", "count=20000", "gated=1", "linger_ms=600000",
                        env={"CLQMEM_OUTPUT": record})
    terminal.wait_for(r"^  1 +20,000 +0 +20,000 +20,000 ",
                      f"pid {running.process.pid} at .*, running", "warning: blocked-queue")
    running.kill()
    os.utime(record, (0, 0))
    terminal.wait_for("ended after this record", r"^  1 +20,000 +- ")
    terminal.press("q")
    terminal.wait_for(r"status 0(.|\n)* icanon (.|\n)*\secho\s")


def test_a_process_too_dear_to_review_while_idle_still_shows_that_it_lives(run):
    running = run.start(BUILD / "tests/bench/enqueue", "idle", "size=10000", "units=600000")
    touches = set()

    def is_touched_without_being_written():
        with open(running.record_path, "rb") as record:
            touches.add((record.read(), os.fstat(record.fileno()).st_mtime_ns))
        return len(touches) >= len({text for text, _ in touches}) + 2

    wait_until(running.record_path.exists, "a record")
    wait_until(is_touched_without_being_written, "two touches")
    assert ", running" in clqmem("top", running.record_path).stdout


def test_the_rate_comes_from_two_records_and_a_bad_one_keeps_the_last(tmp_path, terminal):
    def publish(seconds, commands):
        draft = write_record(tmp_path / "draft", {"elapsed_ns": seconds * 10**9}, complete=False,
                             queues=[queue(commands=commands)])
        os.utime(draft, (2**32, 2**32))  # so that it is never silent, however slow the machine
        draft.replace(tmp_path / "r.json")

    publish(1, 1000)
    terminal.start(tmp_path / "r.json")
    terminal.wait_for(r"^  1 +1,000 +- ")
    publish(5, 3000)
    terminal.wait_for(r"^  1 +3,000 +500 ")
    (tmp_path / "r.json").write_text("{")
    terminal.wait_for(r"cut\s+short", "3,000", "q quits")


def test_it_scrolls_and_follows_the_size_of_the_window(tmp_path, terminal):
    terminal.start(*(write_record(tmp_path / f"{rank}.json", {"rank": rank}) for rank in range(9)))
    terminal.wait_for("rank 0 at 0 ns, exited", "arrows scroll", without="rank 8")
    terminal.press("End")
    terminal.wait_for("rank 8", without="rank 0")
    terminal.tmux("resize-window", "-x", "10", "-y", "2")
    terminal.tmux("resize-window", "-x", "100", "-y", "90")
    terminal.wait_for(r"rank 0(.|\n)*rank 8")


@pytest.mark.parametrize("env, coloured", [("NO_COLOR=", True), ("NO_COLOR=1", False)])
def test_a_warning_is_red_unless_colour_is_off(tmp_path, terminal, env, coloured):
    terminal.start(write_record(tmp_path / "r.json", findings=[finding()]), env=env)
    terminal.wait_for("warning: backlog")
    assert ("\x1b[31m" in terminal.screen("-e")) == coloured


def test_off_a_terminal_it_prints_once_with_the_fullest_queue_first(tmp_path):
    rising = [{"memory": {"time_ns": time, "rss_bytes": time * MIB}} for time in range(8)]
    record = write_record(tmp_path / "r.json", {"elapsed_ns": 8}, timeline=rising, queues=[
        queue(1), queue(2, name="uploads", held_bytes=MIB, depth=9, depth_basis="upper_bound")])
    text = prose(clqmem("top", record, env={"LC_ALL": "C"}).stdout)
    assert "peak held 2 uploads 100 - <=9 0 1.0 MiB 0 B 8.0 KiB 1 100" in text
    assert re.search(r"resident 0 B _+\.+:+-+=+\++\*+#+ ", text)


def publish_owners(path, seconds, *owners, **fields):
    draft = write_record(path.with_name("draft"), {"elapsed_ns": seconds * 10**9}, complete=False,
                         **owned(*owners, devices=[{}, {"own_memory": False}]), **fields)
    os.utime(draft, (2**32, 2**32))
    return draft.replace(path)


def test_an_owners_growth_comes_from_two_records(tmp_path, terminal):
    pool = owner(200 * MIB, frame(8))
    terminal.start(publish_owners(tmp_path / "r.json", 1, pool, owner(MIB, frame(12))))
    terminal.wait_for(r"1.0 MiB +- +1 +buffer +app.py:12")
    publish_owners(tmp_path / "r.json", 5, pool, owner(9 * MIB, frame(12)),
                   owner(4 * MIB, frame(14)))
    terminal.wait_for(r"9.0 MiB +\+2.0 MiB +1 +buffer +app.py:12",
                      r"200 MiB +0 B +1 +buffer +app.py:8",
                      r"4.0 MiB +\+1.0 MiB +1 +buffer +app.py:14")


def test_the_largest_owners_are_listed_for_each_place_with_memory_of_its_own(tmp_path):
    point = {"memory": {"time_ns": 2 * 10**9}, "owners": [{"owner": 7, "bytes": 3 * MIB}]}
    record = publish_owners(
        tmp_path / "r.json", 4, *(owner(line * MIB, frame(line)) for line in range(1, 8)),
        owner(MIB, frame(20), device_index=0, name="\x1b[2J"),
        owner(MIB, frame(30), device_index=1),
        owner(0, frame(40), peak_bytes=50 * MIB), timeline=[point])
    text = prose(clqmem("top", record).stdout)
    assert ("on the host: 28.0 MiB, and 78.0 MiB at its peak now per s count what where "
            "7.0 MiB +2.0 MiB 1 buffer app.py:7 in main 6.0 MiB - 1 buffer app.py:6") in text
    assert "and 2 more, with 3.0 MiB on device 0 (gpu): 1.0 MiB" in text
    assert 'buffer "\\x1b[2J" app.py:20' in text
    assert "app.py:30" not in text and "app.py:40" not in text
