"""A plain model of queues on the stalled scripted driver, and random programs to try on both.

Each method of Model is a step that tests/programs/replay.c knows by the same name.
"""
import random
from dataclasses import dataclass, field


@dataclass
class Queue:
    out_of_order: bool
    pending: list = field(default_factory=list)  # the serial numbers of commands, oldest first
    commands: int = 0
    submitted: int = 0
    flushes: int = 0
    waits: int = 0
    proven: int = 0  # the commands that the program's own waits show to be complete
    peak_depth: int = 0
    peak_unflushed: int = 0
    peak_unproven: int = 0

    @property
    def unflushed(self):
        return self.commands - self.submitted

    def enqueue(self):
        self.commands += 1
        self.pending.append(self.commands)
        self.peak_depth = max(self.peak_depth, len(self.pending))
        self.peak_unflushed = max(self.peak_unflushed, self.unflushed)
        self.peak_unproven = max(self.peak_unproven, self.commands - self.proven)
        return self.commands

    def wait(self, serial, covers_earlier):
        self.waits += 1
        self.submitted = self.commands
        if covers_earlier:
            self.proven = max(self.proven, serial)
        self.pending = [other for other in self.pending
                        if other > serial or (other < serial and not covers_earlier)]


class Model:
    def __init__(self):
        self.queues = [Queue(out_of_order=False)]
        self.open_queues = [0]
        self.events = []  # of each: its queue and its serial number
        self.event_references = []  # an event's index, once for each
        self.buffers = 1
        self.live_buffers = []  # but for the one that the commands use
        self.script = []

    def do(self, step, queue=0, number=0):
        self.script.append(f"{step} {queue} {number}\n")
        getattr(self, step)(queue, number)

    def queue(self, index, out_of_order):
        self.queues.append(Queue(bool(out_of_order)))
        self.open_queues.append(index)

    def release_queue(self, index, _):
        self.queues[index].submitted = self.queues[index].commands
        self.open_queues.remove(index)

    def launch(self, index, count):
        for _ in range(count):
            self.queues[index].enqueue()

    def write(self, index, event):
        """Does not block, and gives an event."""
        self.events.append((self.queues[index], self.queues[index].enqueue()))
        self.event_references.append(event)

    def read(self, index, _):
        """Blocks."""
        queue = self.queues[index]
        queue.wait(queue.enqueue(), not queue.out_of_order)

    def refused(self, index, _):
        """A blocking read that the driver refuses is no command, no flush and no wait."""

    def flush(self, index, _):
        self.queues[index].flushes += 1
        self.queues[index].submitted = self.queues[index].commands

    def finish(self, index, _):
        self.queues[index].wait(self.queues[index].commands, True)

    def wait(self, _, event):
        queue, serial = self.events[event]
        queue.wait(serial, not queue.out_of_order)

    def advance(self, index, count):
        """The device completes submitted commands, unknown to the program."""
        queue = self.queues[index]
        ready = [serial for serial in queue.pending if serial <= queue.submitted]
        done = set(ready[-count:] if queue.out_of_order else ready[:count])
        queue.pending = [serial for serial in queue.pending if serial not in done]

    def retain_event(self, _, event):
        self.event_references.append(event)

    def release_event(self, _, event):
        self.event_references.remove(event)

    def buffer(self, _, slot):
        self.buffers += 1
        self.live_buffers.append(slot)

    def release_buffer(self, _, slot):
        self.live_buffers.remove(slot)


WEIGHTS = {"launch": 30, "write": 10, "flush": 10, "advance": 10, "wait": 4, "finish": 2, "read": 2,
           "refused": 2, "queue": 2, "release_queue": 1, "retain_event": 2, "release_event": 8,
           "buffer": 3, "release_buffer": 3}


def random_program(seed):
    dice = random.Random(seed)
    model = Model()
    for step in dice.choices(list(WEIGHTS), list(WEIGHTS.values()), k=dice.randint(20, 400)):
        queue = dice.choice(model.open_queues)
        if step in ("launch", "advance"):
            model.do(step, queue, dice.choice([1, 3, 63, 64, 65, dice.randint(1, 400)]))
        elif step == "write":
            model.do(step, queue, len(model.events))
        elif step in ("wait", "retain_event", "release_event"):
            if model.event_references:
                model.do(step, 0, dice.choice(model.event_references))
        elif step == "queue":
            model.do(step, len(model.queues), int(dice.random() < 0.4))
        elif step == "release_queue":
            if len(model.open_queues) > 1:
                model.do("finish", queue)
                model.do(step, queue)
        elif step == "buffer":
            model.do(step, 0, model.buffers)
        elif step == "release_buffer":
            if model.live_buffers:
                model.do(step, 0, dice.choice(model.live_buffers))
        else:
            model.do(step, queue)
    return model
