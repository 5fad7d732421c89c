"""A plain model of buffers' lives on the stalled scripted driver, and random programs for both.

Each public method of Lives is a step that tests/programs/lives.c knows by the same name.
"""
import json
import random
from collections import Counter

from drivers import scripted
from harness import CLQMEM, KIB, program

LINES = 6
OUT_OF_ORDER = 1
# Of each queue. The second context has both devices, and a buffer comes to one at its use there.
CONTEXT_OF = 0, 0, 1, 1
DEVICE_OF = 0, 0, 0, 1


class Lives:
    def __init__(self, script=()):
        self.script = []
        self.storage = []  # of each handle: the handle that made its storage
        self.context = []
        self.references = Counter()
        self.sizes = {}
        self.devices = {}
        self.recordings = []  # each one's queue and handle
        self.kept_recordings = []
        self.pending = [[] for _ in CONTEXT_OF]  # the handles that each queue's commands use
        self.needs = [0, 0]
        self.peak_bytes = 0
        for step in script:
            self.do(*step)

    def do(self, step, *numbers):
        self.script.append((step, *numbers))
        getattr(self, step.rstrip("0123456789"))(*numbers)
        keepers = [*+self.references, *sum(self.pending, []),
                   *(self.recordings[each][1] for each in self.kept_recordings)]
        alive = {self.storage[handle] for handle in keepers}
        self.peak_bytes = max(self.peak_bytes, sum(self.sizes[each] for each in alive))
        for device, need in enumerate(self.needs):
            self.needs[device] = max(need, sum(self.sizes[each] for each in alive
                                               if device in self.devices[each]))

    def _add(self, slot, storage, context):
        for handles, value in (self.storage, storage), (self.context, context):
            handles += [None] * (slot + 1 - len(handles))
            handles[slot] = value
        self.references[slot] += 1

    def _use(self, queue, *slots):
        self.pending[queue] += slots
        for slot in slots:
            self.devices[self.storage[slot]].add(DEVICE_OF[queue])

    def make(self, slot, size, context):
        """The step's name ends in the number of its line."""
        self._add(slot, slot, context)
        self.sizes[slot] = size
        self.devices[slot] = set() if context else {0}

    def view(self, slot, parent):
        self._add(slot, parent, self.context[parent])

    def retain(self, slot):
        self.references[slot] += 1

    def ask(self, slot, _view):
        """Gets a view's parent by a query, and retains it. It may have been released."""
        self.references[slot] += 1

    def release(self, slot):
        self.references[slot] -= 1

    def aim(self, *_):
        """Setting an argument is no use."""

    def launch(self, queue, one, other):
        self._use(queue, one, other)

    def write(self, queue, slot):
        self._use(queue, slot)

    def read(self, queue, slot):
        """Blocks. The queue is in order."""
        self._use(queue, slot)
        self.finish(queue)

    def finish(self, queue):
        self.pending[queue] = []

    def record(self, queue, recording, slot):
        self.recordings.append((queue, slot))
        self.kept_recordings.append(recording)

    def run(self, queue, recording):
        self._use(queue, self.recordings[recording][1])

    def drop(self, recording):
        self.kept_recordings.remove(recording)


WEIGHTS = {"make": 14, "view": 5, "retain": 2, "ask": 3, "release": 22, "aim": 2, "launch": 14,
           "write": 6, "read": 4, "finish": 8, "record": 3, "run": 4, "drop": 3}


def random_step(step, model, dice, queue):
    """One that is valid, or None."""
    held = [slot for slot in +model.references if model.context[slot] == CONTEXT_OF[queue]]
    slot, other = (dice.choice(held) if held else None for _ in range(2))
    recording = dice.choice(model.kept_recordings) if model.kept_recordings else None
    if step == "make":
        return (f"make{dice.randrange(LINES)}", len(model.storage),
                dice.choice([1, 4, 64, 300, 1024, 2048]) * KIB, CONTEXT_OF[queue])
    if step == "finish":
        return step, queue
    if step in ("run", "drop"):
        if recording is None:
            return None
        return (step, recording) if step == "drop" else (step, model.recordings[recording][0],
                                                         recording)
    if slot is None:
        return None
    is_view = model.storage[slot] != slot
    return {"view": None if is_view else (step, len(model.storage), slot),
            "ask": (step, model.storage[slot], slot) if is_view else None,
            "retain": (step, slot), "release": (step, slot),
            "aim": (step, queue, slot, other), "launch": (step, queue, slot, other),
            "write": (step, queue, slot),
            "read": None if queue == OUT_OF_ORDER else (step, queue, slot),
            "record": (step, queue, len(model.recordings), slot)}[step]


def random_lives(seed, steps, weights=WEIGHTS, queues=len(CONTEXT_OF)):
    dice = random.Random(seed)
    model = Lives()
    for name in dice.choices(list(weights), list(weights.values()), k=dice.randint(*steps)):
        if step := random_step(name, model, dice, dice.randrange(queues)):
            model.do(*step)
    return model


def analysed(run, result):
    """The record, as `clqmem report` gives it."""
    return json.loads(run(CLQMEM, "report", "-f", "json", result.record_path, layer=False).stdout)


def replayed(run, result):
    """The same, in which the history must explain each device's need to the byte."""
    record = analysed(run, result)
    assert [each["needed_bytes"] for each in record["replays"]] == [
        device["needed_bytes"] for device in record["devices"]]
    return record


def play(run, model):
    """Runs the model's script. The driver's own count must agree with the model's."""
    script = run.folder / "steps"
    script.write_text("".join(f"{' '.join(map(str, step))}\n" for step in model.script))
    with open(script) as steps:
        result = run(program("lives"), stdin=steps, env={"CLQMEM_WARN_BYTES": "1G"},
                     driver=scripted(devices=2, device="stalled", truth=1))
    assert result.facts["true_bad_handles"] == 0
    assert result.facts["true_peak_buffer_bytes"] == model.peak_bytes
    return replayed(run, result)
