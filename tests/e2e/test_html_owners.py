"""The page's flame graph, its stacks by owner and its devices, in a real browser."""
import pytest
from selenium.webdriver.common.keys import Keys

import browser
import charted
from harness import KIB, MIB, sample
from records import FIXTURES, frame, owned, owner

MAIN = frame(9)
LIBRARY = frame(300, "empty", "/usr/lib/python3/dist-packages/pyopencl/array.py", library=True)


@pytest.fixture(scope="module")
def chromium():
    with browser.start() as started:
        yield started


@pytest.fixture
def show(chromium, tmp_path):
    yield from browser.showing(chromium, tmp_path)


def make(**fields):
    """On the host, the cache gains 2 MiB a step, and points list it only from step 5. The device
    gains 1 MiB a step."""
    record = {**charted.make(), **owned(
        owner(16 * MIB, LIBRARY, frame(2, "load"), MAIN, name="weights", peak_count=1),
        owner(40 * MIB, frame(5, "cache"), frame(7, "step"), MAIN, peak_bytes=24 * MIB,
              peak_count=12, released=True,
              keeper={"id": 4, "what": "buffer", "frames": [frame(6, "view")]}),
        owner(0, frame(8, "step"), MAIN, cause="command", peak_bytes=40 * MIB + 300 * KIB,
              peak_count=41234, site={"sampled": True}),
        owner(20 * MIB, frame(3, "upload"), MAIN, device_index=0),
        devices=[{"global_bytes": 2048 * MIB, "needed_bytes": 30 * MIB, "largest_bytes": MIB}]),
        **fields}
    for step, point in enumerate(record["timeline"]):
        listed = {1: 16, 4: step, **({2: 2 * step} if step >= 5 else {})}
        point.update(host_bytes=(16 + 2 * step) * MIB, devices=[{"bytes": step * MIB}],
                     owners=[{"owner": id, "bytes": size * MIB} for id, size in listed.items()])
    return record


def boxes(page, kind=""):
    return page.texts(f".flame button{kind}")


def largest(page):
    return list(zip(page.texts("#owners td:first-child"), page.column("owners", "What")))


def test_boxes_are_as_wide_as_their_bytes_at_the_peak(show):
    page = show(make())
    assert boxes(page) == [
        "All ~80 MiB", "app.py:9 in main ~80 MiB",
        "app.py:8 in step ~40 MiB", "pending commands ~40 MiB",
        "app.py:7 in step 24.0 MiB", "app.py:5 in cache 24.0 MiB", "released buffers 24.0 MiB",
        "app.py:2 in load 16.0 MiB", "“weights” buffers 16.0 MiB"]
    whole, weights = page.find(".flame button").rect, page.find(".flame button:last-child").rect
    assert weights["width"] / whole["width"] == pytest.approx(16 / 80.3, abs=0.002)
    assert weights["x"] + weights["width"] == pytest.approx(whole["x"] + whole["width"], abs=1)
    assert page.column("owners", "Count") == ["~41,000", "12", "1"]
    assert page.column("owners", "Kept alive by") == ["", "buffers made atapp.py:6 in view", ""]


def test_the_end_and_a_device(show):
    page = show(make())
    page.click(".choice button", "At the end")
    assert largest(page) == [("40.0 MiB", "released buffers"), ("16.0 MiB", "“weights” buffers")]
    page.click(".choice button", "Device 0")
    assert boxes(page)[2:] == ["app.py:3 in upload 20.0 MiB", "buffers 20.0 MiB"]


def test_the_line_is_the_programs_own(show):
    page = show(make(sites=[{"count": 1, "frames": [LIBRARY, MAIN]}]))
    assert page.texts("#sites summary") == ["app.py:9 in main"]
    assert page.column("owners", "Line")[2] == "app.py:2 in load, from app.py:9 in main"
    page.find("#sites summary").click()
    page.settle()
    assert page.texts("#sites .library") == ["at array.py:300 in empty"]
    page.find("#owners label").click()
    assert boxes(page)[-2] == "array.py:300 in empty 16.0 MiB"


def test_zoom_by_pointer_and_by_keys(show):
    page = show(make())
    whole = boxes(page)
    page.click(".flame button", "app.py:2 in load 16.0 MiB")
    assert page.find(".flame .owner").rect["width"] == page.find(".flame button").rect["width"]
    assert largest(page) == [("16.0 MiB", "“weights” buffers")]
    page.press(Keys.ESCAPE)
    assert boxes(page) == whole
    page.press(Keys.DOWN * 2 + Keys.RIGHT)
    assert page.texts(".reading")[0].startswith("24.0 MiB · 30% · app.py:7 in step")
    page.press(Keys.ENTER)
    assert largest(page) == [("24.0 MiB", "released buffers")]
    page.press(Keys.DOWN * 2)
    assert page.texts(".reading .note") == [" kept by buffers made at app.py:6 in view"]
    page.press(Keys.TAB)
    assert page.evaluate("document.activeElement.textContent") == "At the peak"


@pytest.mark.parametrize("words, found, marked", [
    (" WEIGHTS ", "16.0 MiB in 1 owner", ["“weights” buffers 16.0 MiB"]),
    ("pyopencl", "16.0 MiB in 1 owner", []),
    ("step cache", "24.0 MiB in 1 owner", ["app.py:7 in step 24.0 MiB",
                                           "app.py:5 in cache 24.0 MiB"]),
    ("(.*", "Nothing matches", []),
])
def test_search(show, words, found, marked):
    page = show(make())
    page.find("#owners input[type=search]").send_keys(words)
    assert page.texts("span.found") == [found]
    assert boxes(page, ".found") == marked
    assert len(page.texts("#owners tbody tr")) == (found != "Nothing matches")
    assert "pending commands ~40 MiB" in boxes(page, ".faded")


def test_a_dragged_range_shows_what_grew(show):
    page = show(make())
    page.drag("host", "0.6 s", "1.4 s")
    assert largest(page) == [("16.0 MiB", "released buffers")]
    assert "from 28.0 MiB to 44.0 MiB" in page.texts(".summary")[0]
    assert page.texts(".omitted") == []
    page.press(Keys.ESCAPE)
    assert boxes(page)[0] == "All ~80 MiB"
    page.drag("device-0", "0.2 s", "1.2 s")
    assert boxes(page)[2] == "app.py:3 in upload 10.0 MiB"


def test_a_range_says_what_its_samples_leave_out(show):
    page = show(make())
    page.drag("host", "0.2 s", "1.0 s")
    assert largest(page) == [(">=16.0 MiB", "released buffers")]
    page.press(Keys.ESCAPE)
    page.drag("host", "0.2 s", "0.4 s")
    assert page.texts("#owners td") == []
    assert "leaves out 4.0 MiB of the first and 8.0 MiB of the last" in page.texts(".omitted")[0]


def test_the_timeline_stacked_by_owner(show):
    page = show(make())
    page.click(".choice button", "By owner")
    for tick, cache, others in [("1.0 s", "20.0 MiB", "0 B"), ("0.4 s", "<=8.0 MiB", "8.0 MiB")]:
        page.point("host", tick)
        assert list(page.tooltip()[1].items())[:3] == [
            ("released buffers, app.py:5 in cache", cache),
            ("“weights” buffers, app.py:2 in load", "16.0 MiB"), ("The others", others)]
    page.point("device-0", "1.0 s")
    assert page.tooltip()[1] == {"buffers, app.py:3 in upload": "10.0 MiB"}
    page.click(".choice button", "By cause")
    page.point("device-0", "1.0 s")
    assert page.tooltip()[1] == {"Buffers": "10.0 MiB"}


def test_devices_and_a_pretended_size(show):
    page = show(make())
    assert page.texts("#devices td") == [
        "0 gpu", "2.0 GiB", "20.0 MiB", "requested bytes, without the driver’s share", "30.0 MiB",
        "1.0 MiB", "20.0 MiB"]
    assert page.pairs(".masthead")["Device need"] == "30.0 MiB"
    assert "retended" not in page.texts("main")[0]
    page = show(make(settings={"device_bytes": 2048 * MIB}))
    assert page.column("devices", "Pretended size") == ["2.0 GiB"]
    assert "pretended" in page.texts(".banner")[0]


def test_a_record_of_the_first_release_shows_its_sums(show):
    page = show(FIXTURES / "version-1.json")
    assert "pending commands" in page.texts("#owners")[0]
    assert page.texts("#devices") == []


def test_hostile_names_stay_text(show):
    record = make()
    record["devices"][0]["name"] = record["owners"][0]["name"] = charted.HOSTILE
    for each in record["owners"]:
        each.update(charted.hostile({"site": each["site"], "keeper": each.get("keeper", {})}))
    page = show(record)
    page.click(".choice button", "By owner")
    assert boxes(page)[-1] == f"“{charted.HOSTILE_SHOWN}” buffers 16.0 MiB"
    assert page.texts("img") == []


@pytest.mark.parametrize("fields", [
    {"owners": [], "host": {}, "devices": [{}]}, {"timeline": []}, {"timeline": [{}, {}]},
    {"owners": [{"peak_bytes": 9, "bytes": 9, "keeper": {"id": 1}},
                {"folded": 7, "peak_bytes": 1, "place": "device"}], "devices": [{"peak_bytes": 1}]},
], ids=lambda fields: "-".join(fields))
def test_sparse_owners_show_no_stray_words(show, fields):
    page = show({**make(), **fields}, width=360)
    for label in page.texts(".choice button"):
        page.click(".choice button", label)
        shown = page.evaluate("document.querySelector('main').innerHTML")
        assert not [word for word in ("null", "undefined", "NaN", "Infinity") if word in shown]
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_thousand_deep_stacks_draw_few_boxes_and_all_can_be_reached(show):
    page = show({**charted.make(), **owned(*(
        owner(MIB, *(frame(depth + 1, f"f{id}") for depth in range(63)), MAIN)
        for id in range(1024)))})
    assert len(boxes(page)) == 2 + 1024
    page.find(".flame button").send_keys(Keys.DOWN * 2 + Keys.RIGHT * 3 + Keys.ENTER)
    assert boxes(page)[-2:] == ["app.py:1 in f3 1.0 MiB", "buffers 1.0 MiB"]


def test_a_real_backlog_is_the_peak_and_what_grew(show, run):
    page = show(run(sample("blocked-queue")).record_path)
    rows = dict(zip(page.column("owners", "What"), page.column("owners", "Line")))
    assert rows["pending commands"].startswith("blocked_queue.c:")
    page.click(".choice button", "At the end")
    assert not [box for box in boxes(page) if box.startswith("pending commands")]
    plot = page.find("#chart-host .plot")
    depths = page.evaluate("""JSON.parse(document.getElementById("data").textContent)
        .records[0].profile.timeline.map((point) => point.memory.command_bytes)""")
    plot.send_keys(Keys.HOME + Keys.SHIFT + Keys.RIGHT * depths.index(max(depths)) + Keys.NULL +
                   Keys.ENTER)
    assert page.texts("#owners th")[0] == "Grew by"
    assert "pending commands" in page.column("owners", "What")[:2]


@pytest.mark.drivers("pocl", "intel-discrete")
def test_a_real_leak_on_a_device_of_a_pretended_size(show, run, driver):
    result = run(sample("object-leak"), env={"CLQMEM_DEVICE_MEMORY": "1G"},
                 status=0 if driver.runs_kernels else None)
    page = show(result.record_path)
    page.click(".choice button", "Device 0")
    assert page.column("devices", "Pretended size") == ["1.0 GiB"]
    assert boxes(page)[0] == f"All {page.column('devices', 'Peak')[0]}"
    assert page.column("owners", "What")[0] == "buffers"
    assert "object_leak.c:" in page.column("owners", "Line")[0]


def relabelled():
    """The weights become another owner's at step 6, and all is released at the last."""
    record = make()
    record["owners"].append({**record["owners"][0], "id": 5, "released": True, "bytes": 0,
                             "peak_bytes": 0})
    for point in record["timeline"][6:]:
        point["owners"][0]["owner"] = 5
    record["timeline"][-1].update(host_bytes=0, owners=[])
    return record


def test_growth_is_netted_by_line_and_ends_before_the_teardown(show):
    page = show(relabelled())
    page.find("#chart-host .plot").send_keys(Keys.HOME, *[Keys.ARROW_RIGHT] * 5)
    page.find("#chart-host .plot").send_keys(Keys.SHIFT, Keys.END, Keys.NULL, Keys.ENTER)
    assert page.column("owners", "What") == ["released buffers"]
    assert "app.py:5" in page.column("owners", "Line")[0]
    assert "teardown" in page.texts(".summary")[0]
    page.click(".choice button", "By owner")
    assert sum("app.py:2" in label for label in page.texts("#chart-host .legend button")) == 1


def test_a_search_keeps_the_sort_and_says_when_it_is_zoomed(show):
    page = show(make())
    page.click("#owners th button", "What")
    order = page.column("owners", "What")
    page.find("#owners input[type=search]").send_keys("app")
    assert page.column("owners", "What") == order != ["pending commands", *order[1:]]
    assert "zoomed" not in page.texts("span.found")[0]
    page.click(".flame button", "app.py:7 in step 24.0 MiB")
    assert "within the zoomed box" in page.texts("span.found")[0]


def test_a_refused_request_counts_towards_the_need(show, run):
    page = show(run(sample("device-full"), status=None,
                    env={"CLQMEM_DEVICE_MEMORY": "32M"}).record_path)
    assert page.pairs(".masthead")["Device need, did not fit"] == ">=32.0 MiB"
    assert "Size of the device" in page.texts("#chart-device-0 .legend button")


def test_savings_and_lives(show, run):
    page = show(run(sample("keeps-stages")).record_path)
    assert page.texts("#savings-0 h2") == [
        "It needs 192 MiB of a device, and could do with 64.0 MiB"]
    assert len(page.texts(".track")) == 24
    assert page.find(".track .busy").rect["width"] < page.find(".track .idle").rect["width"] / 2


def test_a_card_s_record_on_a_phone(show):
    page = show(FIXTURES / "cards/h200-holes.json", width=380)
    assert page.pairs(".masthead")["Device peak"] == "1.5 GiB"
    for cell in "#owners td:first-child", "#owners td.wide":
        box = page.find(cell).rect
        assert 0 < box["x"] + box["width"] <= 380
