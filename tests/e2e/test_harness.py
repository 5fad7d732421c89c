"""What the other tests take for granted."""
import pytest

from drivers import scripted
from harness import program


@pytest.mark.drivers("pocl", "rusticl", "oclgrind")
@pytest.mark.parametrize("gated", [0, 1])
def test_the_rig_counts_the_launches_that_ran(run, driver, gated):
    result = run(program("loop"), "launches", "count=250", f"gated={gated}", layer=False)
    assert result.facts["launches_run"] == 250
    assert not result.record_path.exists()


@pytest.mark.parametrize("allocator", ["malloc", "mmap", "thread", "private"])
@pytest.mark.parametrize("script, peak_depth", [
    ({}, 70),
    ({"submit": "eager"}, 1),
    ({"device": "stalled"}, 100),
    ({"device": "paced", "command_us": 1}, None),
])
def test_the_scripted_driver_keeps_to_its_script(run, allocator, script, peak_depth):
    driver = scripted(truth=1, allocator=allocator, bytes="8K", **script)
    facts = run(program("loop"), "launches", "count=700", "flush=70", "finish=100",
                driver=driver, layer=False).facts
    assert facts["launches_run"] == 700 and facts["true_commands"] == 701
    assert facts["true_flushes"] == 10
    assert facts["true_peak_depth"] == peak_depth if peak_depth else facts["true_peak_depth"] <= 100
    assert facts["true_peak_held_bytes"] == facts["true_peak_depth"] * 8192
    for left_over in "depth", "event_references", "buffer_bytes", "bad_handles":
        assert facts[f"true_{left_over}"] == 0
