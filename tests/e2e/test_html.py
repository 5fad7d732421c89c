"""clqmem report --format html, in a real browser. Any message in its console fails a test."""
import json
import os
import shutil
import subprocess

import pytest
from selenium.webdriver.common.keys import Keys

import browser
import charted
from harness import CLQMEM, MIB, program, sample


@pytest.fixture(scope="module")
def chromium():
    with browser.start() as started:
        yield started


@pytest.fixture
def show(chromium, tmp_path):
    yield from browser.showing(chromium, tmp_path)


def test_findings_come_first_and_nothing_is_fetched(show):
    page = show(charted.make())
    assert page.texts("h2")[:5] == ["1 warning", "Over time", "Owners", "The highest samples",
                                    "Queues"]
    assert page.texts(".finding h3") == ["Queue 1 holds 19.5 MiB"]
    assert page.texts(".finding summary") == ["solver.c:41 in step, from solver.c:90 in main"]
    assert page.texts(".finding dd.fix") == ["wait on an older event"]
    assert page.evaluate("performance.getEntriesByType('resource')") == []


def test_hover_gives_the_values_at_that_time(show):
    page = show(charted.make())
    page.point("host", "1.0 s")
    heading, figures = page.tooltip()
    assert heading == "1.000 s · solve"
    assert figures["Live buffers"] == "8.0 MiB"
    assert figures["Pending commands"] == "~9.8 MiB"
    assert figures["Resident, whole process"] == "50.0 MiB"
    assert "Buffers on the device" not in figures
    page.point("device", "0.2 s")
    assert page.tooltip() == ("200 ms · load", {"Buffers on the device": "512 MiB"})


def test_arrow_keys_read_each_queue(show):
    page = show(charted.make())
    page.find("#chart-queue-1 .plot").send_keys(Keys.RIGHT * 4)
    assert page.tooltip() == ("Highest from 200 ms to 300 ms · load",
                              {"Depth": "3,000", "Unflushed": "3,003", "Held": "2.9 MiB"})
    page.find("#chart-queue-2 .plot").send_keys(Keys.RIGHT * 6)
    assert page.tooltip()[1] == {"Depth, upper bound": "<=7", "Unflushed": "3", "Held": "~7.0 KiB"}


def test_warnings_and_phases_are_marked_at_their_times(show):
    record = charted.make()
    record["findings"][0]["time_ns"] = 1200 * charted.MS
    page = show(record)
    tick = page.chromium.find_element("xpath", "//*[@class='middle' and text()='1.2 s']").rect
    pin = page.find(".pin circle").rect
    assert pin["x"] + pin["width"] / 2 == pytest.approx(tick["x"] + tick["width"] / 2, abs=1)
    assert page.texts(".mark text") == ["load", "solve"]
    page.point("queue-1", "1.2 s")
    assert page.texts(".tooltip p") == ["backlog arose at 1.2 s"]


def test_no_phase_is_named_where_later_marks_were_dropped(show):
    record = charted.make()
    record["phases"][0]["entered"] = 500
    page = show(record)
    page.point("host", "1.0 s")
    assert page.tooltip()[0] == "1.000 s"
    page.point("host", "0.2 s")
    assert page.tooltip()[0] == "200 ms · load"


def test_device_spans(show):
    page = show(charted.make())
    page.point("spans", "1.4 s", down=12)
    assert page.tooltip()[1] == {"relax": "800 ms", "Commands merged, gaps included": "64"}
    page.point("spans", "0.8 s", down=36)
    assert page.tooltip() == ("Queue 2, from 600 ms · solve", {"halo": "300 ms"})


def test_zoom_and_legend_rescale_the_charts(show):
    page = show(charted.make())
    whole = page.texts("#chart-queue-1 text")
    page.drag("host", "0.2 s", "0.6 s")
    assert "450 ms" in page.texts("#chart-queue-1 text.middle")
    assert "20k" in whole and "20k" not in page.texts("#chart-queue-1 text")
    page.click("button", "Reset zoom")
    assert page.texts("#chart-queue-1 text") == whole
    assert page.texts("#chart-host text.end")[-1] == "60 MiB"
    page.click(".legend button", "Resident, whole process")
    assert page.texts("#chart-host text.end")[-1] == "20 MiB"


def test_keys_read_device_activity(show):
    page = show(charted.make())
    plot = page.find("#chart-spans .plot")
    seen = []
    for key in (Keys.RIGHT, Keys.RIGHT, Keys.DOWN, Keys.LEFT, Keys.UP):
        plot.send_keys(key)
        seen.append(next(iter(page.tooltip()[1].items())))
    assert seen == [("relax", "500 ms"), ("relax", "800 ms"), ("halo", "300 ms"),
                    ("norm", "250 ms"), ("relax", "500 ms")]


def test_keys_zoom_and_escape_works_anywhere(show):
    page = show(charted.make())

    def axis():
        labels = page.texts("#chart-host .plot text.middle")
        return labels[0], labels[-1]
    whole = axis()
    page.find("#chart-host .plot").send_keys(Keys.RIGHT * 11 + "+")
    assert axis() == ("0.5 s", "1.4 s") and page.tooltip()[0] == "1.000 s · solve"
    page.press("-")
    assert axis() == whole
    page.press(Keys.SHIFT + Keys.LEFT * 4 + Keys.NULL + Keys.ENTER)
    assert axis() == ("600 ms", "950 ms")
    page.click("#queues th button", "Commands")
    page.press(Keys.ESCAPE)
    assert axis() == whole


def test_the_highest_samples_are_the_charts_own(show):
    record = charted.make()
    record["timeline"][7]["memory"]["command_bytes"] = 32 * MIB
    record["timeline"][12]["memory"]["rss_bytes"] = 61 * MIB
    page = show(record)
    allocated, resident = page.texts("#peak .breakdown .note")
    assert allocated.endswith("Highest at 700 ms, with 40.0 MiB.")
    assert resident.endswith("Highest at 1.200 s, with 61.0 MiB.")
    assert page.pairs(".masthead")["Peak resident"] == "61.0 MiB"


def test_a_chart_that_misses_a_queues_peak_gives_it(show):
    record = charted.make()
    record["queues"][0].update(peak_depth=20001, peak_unflushed=20021)
    page = show(record)
    assert page.texts("#chart-queue-1 h3 .note") == \
        ["Tahiti · between samples: depth 20,001, unflushed 20,021"]
    assert page.texts("#chart-queue-2 h3 .note") == ["Tahiti"]
    page.find("#chart-queue-1 .plot").send_keys(Keys.END)
    assert page.tooltip()[1]["Depth"] == ">=20,000"


def test_a_user_event_is_not_said_to_be_made_many_times(show, run):
    page = show(run(sample("blocked-queue")).record_path)
    assert page.texts(".finding dt")[0] == "event made at"
    assert page.texts(".site .note")[0].startswith("30,001 commands behind it")


def test_tables_sort_by_value_with_unknowns_last(show):
    page = show(charted.make())
    for table, heading, order in [("kernels", "Per launch", ["halo", "norm", "relax"]),
                                  ("kernels", "Per launch", ["relax", "norm", "halo"]),
                                  ("kernels", "Kernel", ["halo", "norm", "relax"]),
                                  ("resources", "Registers", ["halo", "relax", "norm"]),
                                  ("resources", "Registers", ["relax", "halo", "norm"])]:
        page.click(f"#{table} th button", heading)
        assert page.column(table, "Kernel") == order
    page.click("#sites th button", "Call site")
    assert page.texts("#sites summary") == ["solver.c:7 in step", "solver.c:41 in step"]


def test_inexact_figures_are_marked_and_unknown_ones_left_out(show):
    page = show(charted.make())
    assert page.column("queues", "Peak depth") == ["20,000", "<=7"]
    assert page.column("queues", "Peak held") == ["19.5 MiB", "~7.0 KiB"]
    assert page.column("sites", "Commands") == ["~20,000", "~29"]
    assert page.column("resources", "Registers") == ["40", "128", ""]
    assert page.column("kernels", "Mean device time") == ["40.0 µs", "", ""]
    assert not {"Busy", "Spill stores", "Private"} & set(page.texts("th"))
    resident = page.pairs(".breakdown:nth-child(2)")
    assert resident["The rest"] == ">=3.0 MiB"
    assert resident["Freed, kept by the allocator"] == "<=2.0 MiB"
    assert page.texts("#peak .banner strong") == ["512 MiB"]


def test_occupancy_and_overlap(show):
    record = charted.make()
    # 65,536 registers hold 2 groups of 256 work-items with 128 registers each.
    record["kernels"][2].update(dimensions=1, global_size=[4096, 1, 1], local_size=[256, 1, 1],
                                limits={"registers": 65536, "capability": 90, "work_group": 1024})
    record["timing"].update(late_commands=1, pairs=[
        {"first_queue": 1, "second_queue": 2, "overlap_ns": 150 * charted.MS,
         "host_wait": {"count": 3}}])
    page = show(record)
    assert page.column("resources", "Groups per unit") == ["", "2", ""]
    assert page.column("resources", "Limited by") == ["", "registers", ""]
    assert page.texts("#overlap td") == ["1 and 2", ">=150 ms", "3"]


def test_hostile_text_stays_text(show):
    page = show(*(charted.hostile(charted.make(rank)) for rank in range(2)))
    assert page.texts(".finding h3") == [charted.HOSTILE_SHOWN]
    page.follow(f"{charted.HOSTILE_SHOWN} rank 1")
    page.point("spans", "0.2 s", down=12)
    assert list(page.tooltip()[1]) == [charted.HOSTILE_SHOWN]
    assert page.texts("h1") == [charted.HOSTILE_SHOWN]
    assert page.column("kernels", "Kernel") == [charted.HOSTILE_SHOWN] * 3
    assert len(page.texts("script")) == 2 and page.texts("img") == []
    assert page.chromium.title.startswith("clqmem")


def test_a_real_run_from_a_hostile_path(show, run, tmp_path):
    path = tmp_path / f"{charted.HOSTILE}\udcff"
    path.parent.mkdir()
    shutil.copy(program("loop"), path)
    page = show(run(path, "launches", "count=20000", "gated=1").record_path)
    assert rf"{charted.HOSTILE_SHOWN}\xff" in page.texts("h1")[0]
    assert page.texts(".finding header code") == ["blocked-queue"]
    assert page.texts("img") == []


def test_the_charts_of_a_real_run_reach_its_peak(show, run):
    page = show(run(sample("batched-job")).record_path)
    assert page.column("kernels", "Launches") == ["10,000", "10,000"]
    assert page.column("phases", "Phase") == ["set up", "analyse", "check"]
    assert page.texts("#sites summary")[0].startswith("batched_job.c:")
    seen = page.evaluate("""Array.from({length: 600}, () => {
        arguments[0].dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight"}));
        return document.querySelectorAll(".tooltip .number")[1].textContent;
    })""", page.find("#chart-queue-1 .plot"))
    assert max(int(count.replace(",", "")) for count in seen) == 40000


def without_text(value):
    if isinstance(value, dict):
        return {name: without_text(item) for name, item in value.items()
                if item != charted.HOSTILE or name == "kind"}
    return [without_text(item) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("change", [
    {}, {"queues": []}, {"timeline": []}, {"timeline": [{}], "timing": {}}, {"timeline": [{}, {}]},
    {"findings": [{"kind": "new", "severity": "note", "sites": [{}, {"frames": [{}]}]}]},
    {"sites": [{}], "peak_memory": {}, "process": {}},
], ids=lambda change: "-".join(change))
def test_a_sparse_record_shows_no_stray_words(show, change):
    page = show({**without_text(charted.hostile(charted.make())), "complete": False, **change})
    assert "written before the process's end" in page.texts(".banner")[0]
    shown = page.evaluate("document.querySelector('main').innerHTML")
    assert not [word for word in ("null", "undefined", "NaN", "Infinity") if word in shown]


def test_a_narrow_dark_window(show):
    page = show(charted.make(), width=360, scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate("Math.max(...getComputedStyle(document.body).backgroundColor"
                         ".match(/\\d+/g))") < 64


def test_a_thousand_records(show, tmp_path):
    records = [charted.make(rank, warned=rank in (40, 617)) for rank in reversed(range(1000))]
    records[999 - 617]["queues"][0]["peak_held_bytes"] = 900 * MIB
    page = show(*records)
    assert (tmp_path / "report.html").stat().st_size < 3 * MIB
    assert page.texts("h2")[0] == "Warnings in 2 of 1,000 processes"
    assert page.texts(".finding a") == ["node12 rank 617", "node0 rank 40"]
    assert page.column("processes", "Process")[:3] == \
        ["node12 rank 617", "node0 rank 0", "node0 rank 1"]
    page.click("button", "Show all 1,000")
    assert len(page.column("processes", "Process")) == 1000
    page.follow("node12 rank 617")
    assert page.column("queues", "Peak held")[0] == "900 MiB"
    page.follow("← All 1,000 processes")
    page.find("#processes input").send_keys("node19 998")
    assert page.column("processes", "Process") == ["node19 rank 998"]
    page.follow("node19 rank 998")
    assert page.texts(".banner code") == [f"clqmem report -o process.html {tmp_path}/record-1.json"]


def test_the_job_has_an_outlier_only_where_the_text_has(show):
    page = show(*(charted.make(rank) for rank in range(3)))
    assert page.texts("#processes > .note")[0].startswith("None stands out. First is node0 rank 0")
    page = show(*(charted.make(rank, warned=rank == 1) for rank in range(3)))
    assert page.texts("#processes > .note")[0].startswith("The outlier first")


def test_nothing_is_green_over_a_killed_process(show):
    records = [charted.make(rank, warned=False) for rank in range(2)]
    assert show(*records).texts("h2 .fine") == ["No warnings"]
    records[1]["complete"] = False
    page = show(*records)
    assert page.texts(".fine") == [] and page.texts("h2")[0].endswith("as far as recorded")
    assert page.texts(".banner")[0].startswith("1 of 2 records stop before")
    page.follow("node0 rank 1")
    assert page.texts(".fine") == [] and page.texts("h2")[0].endswith("as far as recorded")


def test_the_command_column_shows_where_commands_differ(show):
    records = [charted.make(rank) for rank in range(3)]
    for record, part in zip(records, ("a.h5", "b.h5", "b.h5 --twice")):
        record["process"]["command"] = f"/opt/long/way/to/the/solver --in /data/{part} --fast"
    assert show(*records).column("processes", "Command") == \
        ["… a.h5 …", "… b.h5 …", "… b.h5 --twice …"]


def test_back_keeps_the_sort_the_filter_and_the_place(show):
    page = show(*(charted.make(rank) for rank in range(120)), height=500)
    page.find("#processes input").send_keys("node1")
    page.click("#processes th button", "Process")
    page.click("#processes th button", "Process")
    page.click("button", "Show all 50")
    rows = page.column("processes", "Process")
    page.evaluate("arguments[0].scrollIntoView({block: 'center'})",
                  page.find("#processes tr:nth-child(28) a"))
    top = page.evaluate("scrollY")
    page.follow(rows[27])
    assert page.evaluate("scrollY") == 0 < top
    page.back()
    assert page.column("processes", "Process") == rows and rows[0] == "node1 rank 99"
    assert page.evaluate("scrollY") == top
    assert page.evaluate("document.activeElement.textContent") == rows[27]


@pytest.mark.parametrize("name", ["it's a job/$rank.json", "-r\udcff\n'\\n/7.json"])
def test_the_command_for_a_summarised_process_runs(chromium, tmp_path, name):
    large = charted.make(0)
    large["kernels"][0]["name"] = "k" * (2 * MIB)
    (tmp_path / "large.json").write_text(json.dumps(large))
    (tmp_path / name).parent.mkdir()
    (tmp_path / name).write_text(json.dumps(charted.make(7, warned=False)))
    subprocess.run([CLQMEM, "report", "-o", "job.html", "--", "large.json", name], cwd=tmp_path,
                   check=True)
    page = browser.Page(chromium)
    page.open(tmp_path / "job.html")
    page.follow("node0 rank 7")
    subprocess.run(["bash", "-c", page.texts(".banner code")[0]], cwd=tmp_path, check=True,
                   env={**os.environ, "PATH": f"{CLQMEM.parent}:{os.environ['PATH']}"})
    page.open(tmp_path / "process.html")
    assert "rank 7" in page.texts(".brand")[0] and page.errors() == []


def test_a_file_name_that_is_not_utf8_is_spelled_out(tmp_path):
    record = tmp_path / os.fsdecode(b"\xff<!--\xc3\xa9.json")
    record.write_text(json.dumps(charted.make()))
    page = charted.convert(tmp_path, "html", record).read_text(encoding="utf-8")
    data = page.partition('id="data">')[2].partition("</script>")[0]
    assert "<" not in data
    assert json.loads(data)["processes"][0]["file"] == f"{tmp_path}/\\xff<!--\u00e9.json"
