"""What the other tests take for granted."""
import pytest

from harness import program


@pytest.mark.drivers("pocl", "rusticl", "oclgrind")
@pytest.mark.parametrize("gated", [0, 1])
def test_the_rig_counts_the_launches_that_ran(run, driver, gated):
    result = run(program("loop"), "launches", "count=250", f"gated={gated}", layer=False)
    assert result.facts["launches_run"] == 250
    assert not result.record_path.exists()
