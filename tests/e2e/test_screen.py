"""The answer is on the first screen, and no two rows read alike."""
import re

import pytest

from drivers import scripted
from harness import CLQMEM, MIB, program, sample
from owned import HEALTHY, LEAKS
from python_package import script
from records import clqmem, finding, frame, owned, owner, prose, write_record


def under_run(run, *command, **options):
    return run(CLQMEM, "run", "--", *command, layer=False, **options).stderr


def report_of(text):
    return text[re.search(r"^clqmem: (no|\d+) warnings? for", text, re.M).start():].splitlines()


@pytest.mark.parametrize("command", [
    (sample("founding"), "--fixed"), (sample("keeps-stages"),), (HEALTHY, "weights", "tidy=0"),
    (HEALTHY, "scratch-for-each-thread"), (HEALTHY, "batches")], ids=str)
def test_a_healthy_run_fits_24_lines_with_its_queues(run, command):
    lines = report_of(under_run(run, *command))
    assert len(lines) <= 24 and any(re.match("queue +device.* command ", line) for line in lines)


@pytest.mark.parametrize("command", [(sample("founding"),), (sample("pinned-buffers"),),
                                     (LEAKS, "views")], ids=str)
def test_a_faulty_one_has_its_cause_line_and_fix_in_the_first_12(run, command):
    first = "\n".join(report_of(under_run(run, *command))[:12])
    assert re.search(r"^warning: .* at +\w+\.c:\d+ in .*^  fix ", first, re.M | re.S)


def test_a_live_warning_has_lines_and_is_printed_once(run):
    text = under_run(run, program("loop"), "launches", "count=70000", "finish=0",
                     driver=scripted(bytes=64))
    live = text[:text.index("clqmem: 1 warning for")]
    assert live.count("clqmem: warning:") == 1
    assert re.search(r"enqueued at +\w+\.c:\d+ in", live) and "+0x" not in live


def rows(tmp_path, *owners, **fields):
    text = clqmem("report", write_record(tmp_path / "r.json", **owned(*owners), **fields)).stdout
    table = text.split("host:")[1].split("device:")[0]
    return [" ".join(line.split()) for line in table.split("\n")[1:-1]]


@pytest.mark.parametrize("library", [False, True])
def test_rows_split_where_their_stacks_part(tmp_path, library):
    def stage(mib, line, name):
        helpers = [frame(n, f"helper_{n}", "lib.c", library=library) for n in range(1, 5)]
        return owner(mib * MIB, *helpers, frame(line, name, "lib.c", library=library), frame(9),
                     peak_count=1)

    word = "via" if library else "from"
    assert rows(tmp_path, stage(96, 10, "blur"), stage(48, 11, "sharpen"))[1:] == [
        f"96.0 MiB 1 buffer {word} lib.c:10 in blur",
        f"48.0 MiB 1 buffer {word} lib.c:11 in sharpen"]


def test_a_line_s_number_is_never_cut_off(tmp_path):
    (row,) = rows(tmp_path, owner(MIB, frame(1234, "f" * 50, "long_" * 20 + ".py"), name="n" * 60))
    assert row.endswith("long_.py:1234")


def test_the_compiler_has_a_line_of_its_own(tmp_path):
    record = owned(owner(8 * MIB, frame(3), peak_count=1), owner(300 * MIB, cause="compiler"))
    record["host"]["compiler_bytes"] = 365 * MIB
    text = prose(clqmem("report", write_record(tmp_path / "r.json", **record)).stdout)
    assert "host: 8.0 MiB allocated" in text and "compiler took up to about 365 MiB" in text


def test_kernels_are_demangled(tmp_path):
    name = "_ZTSZ4mainE9VectorAdd"
    path = write_record(tmp_path / "r.json", kernels=[{"name": name, "launches": 1}],
                        findings=[finding(message=f"launches of {name} (2)")])
    text = prose(clqmem("report", path).stdout)
    assert "launches of main::VectorAdd (2)" in text and "_ZTS" not in text


def test_python_without_pyopencl_gets_none_of_its_calls(run):
    result = script(run, """
        import ctypes as c
        cl, platform, device = c.CDLL("libOpenCL.so.1"), c.c_void_p(), c.c_void_p()
        cl.clCreateContext.restype = cl.clCreateCommandQueue.restype = c.c_void_p
        cl.clGetPlatformIDs(1, c.byref(platform), None)
        cl.clGetDeviceIDs(platform, c.c_ulong(0xffffffff), 1, c.byref(device), None)
        context = c.c_void_p(cl.clCreateContext(None, 1, c.byref(device), None, None, None))
        queue = c.c_void_p(cl.clCreateCommandQueue(context, device, c.c_ulong(0), None))
        for _ in range(9000):
            cl.clEnqueueMarkerWithWaitList(queue, 0, None, None)
        """, layer=True, driver=scripted())
    assert "clFinish" in result.warnings[0]["fix"]


def test_no_two_figures_disagree(run):
    record = run(sample("pinned-buffers"), driver=scripted(device="stalled")).record
    pinned = sum(each["peak_count"] for each in record["owners"]
                 if (each["cause"], each["place"]) == ("pinned", "host"))
    assert f"in {pinned} buffers" in record["findings"][0]["message"]
    commands = [each for each in record["owners"] if each["cause"] == "command"]
    (queue,) = record["queues"]
    assert sum(each["peak_bytes"] for each in commands) <= queue["peak_held_bytes"] + len(commands)
    assert all(each["peak_count"] <= queue["commands"] for each in commands)


def test_a_queue_that_has_drained_is_not_charted_as_deep(run):
    depths = [max([level["depth"] for level in point["levels"]], default=0)
              for point in run(sample("founding")).record["timeline"]]
    falling = depths[depths.index(max(depths)):]
    assert falling == sorted(falling, reverse=True)
