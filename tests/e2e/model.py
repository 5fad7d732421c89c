"""A plain model of queues on the stalled scripted driver, and random programs to try on both.

Each public method of Model is a step that tests/programs/replay.c knows by the same name.
"""
import random
from collections import Counter
from dataclasses import dataclass, field

# The functions that make buffers, with their sizes. They take the slots in turn.
BUFFER_LINES = {"make_tile": 64 * 1024, "make_row": 100_000, "make_frame": 1024 * 1024,
                "make_header": 1000}
LARGE_BYTES = 64 * 1024


def buffer_line(slot):
    return list(BUFFER_LINES)[slot % len(BUFFER_LINES)]


@dataclass(eq=False)
class Command:
    """Without a queue, it is a user event."""
    queue: "Queue" = None
    serial: int = 0
    needs: list = field(default_factory=list)
    done: bool = False
    line: str = None  # the function that enqueued it, where many come from one

    @property
    def submitted(self):
        return self.queue is not None and self.serial <= self.queue.submitted

    def end(self):
        self.done = True
        if self.queue:
            del self.queue.pending[self]


@dataclass(eq=False)
class Queue:
    out_of_order: bool
    pending: dict = field(default_factory=dict)  # an ordered set, oldest first
    latest: Command = None
    commands: int = 0
    submitted: int = 0
    flushes: int = 0
    waits: int = 0
    proven: int = 0  # the commands that the program's own waits show to be complete
    peak_depth: int = 0
    peak_unflushed: int = 0
    peak_unproven: int = 0
    launches: Counter = field(default_factory=Counter)  # by kernel

    @property
    def unflushed(self):
        return self.commands - self.submitted

    def enqueue(self, *needs):
        self.commands += 1
        before = [self.latest] if self.latest and not self.out_of_order else []
        self.latest = Command(self, self.commands, [*needs, *before])
        self.pending[self.latest] = None
        self.peak_depth = max(self.peak_depth, len(self.pending))
        self.peak_unflushed = max(self.peak_unflushed, self.unflushed)
        self.peak_unproven = max(self.peak_unproven, self.commands - self.proven)
        return self.latest

    def can_end(self, commands):
        """Whether a wait on this queue for those would return."""
        return all(each.queue is self or each.submitted for each in closure_of(commands))

    def wait(self, commands, proves):
        self.waits += 1
        self.submitted = self.commands
        self.proven = max(self.proven, proves)
        for command in closure_of(commands):
            command.end()

    def next_ready(self):
        candidates = reversed(self.pending) if self.out_of_order else list(self.pending)[:1]
        return next((each for each in candidates
                     if each.submitted and all(need.done for need in each.needs)), None)


def closure_of(commands):
    """Those that have not ended, of these and of all that must end before them."""
    found, rest = set(), list(commands)
    while rest:
        command = rest.pop()
        if not command.done and command not in found:
            found.add(command)
            rest += command.needs
    return found


class Model:
    def __init__(self):
        self.queues = [Queue(out_of_order=False)]
        self.open_queues = [0]
        self.commands = []
        self.events = []
        self.event_references = []  # an event's index, once for each
        self.buffers = [[]]  # of each: the commands that use it
        self.live_buffers = []  # but for the first, which launches use
        self.peak_storage = Counter()  # by line, when all buffers together took most
        self.current_kernel = 0
        self.script = []

    def do(self, step, queue=0, number=0):
        self.script.append(f"{step} {queue} {number}\n")
        getattr(self, step)(queue, number)

    def _enqueue(self, index, *needs):
        self.commands.append(self.queues[index].enqueue(*needs))
        return self.commands[-1]

    def _add_event(self, command):
        self.event_references.append(len(self.events))
        self.events.append(command)

    def queue(self, index, out_of_order):
        self.queues.append(Queue(bool(out_of_order)))
        self.open_queues.append(index)

    def release_queue(self, index, _):
        self.queues[index].submitted = self.queues[index].commands
        self.open_queues.remove(index)

    def kernel(self, _, number):
        """Later launches are of this kernel."""
        self.current_kernel = number

    def launch(self, index, count):
        self.queues[index].launches[self.current_kernel] += count
        for _ in range(count):
            self._enqueue(index).line = "launch_many"

    def copy(self, index, count):
        for _ in range(count):
            self._enqueue(index).line = "copy_many"

    def write(self, index, _):
        """Does not block, and gives an event."""
        self._add_event(self._enqueue(index))

    def after(self, index, event):
        """A write that waits for an event, and gives one."""
        self._add_event(self._enqueue(index, self.events[event]))

    def use(self, index, slot):
        self.buffers[slot].append(self._enqueue(index))

    def read(self, index, _):
        """Blocks."""
        command = self._enqueue(index)
        self._wait_for(command)

    def refused(self, index, _):
        """A blocking read that the driver refuses is no command, no flush and no wait."""

    def flush(self, index, _):
        self.queues[index].flushes += 1
        self.queues[index].submitted = self.queues[index].commands

    def finish(self, index, _):
        queue = self.queues[index]
        queue.wait(queue.pending, queue.commands)

    def wait(self, _, event):
        self._wait_for(self.events[event])

    def _wait_for(self, command):
        command.queue.wait([command], 0 if command.queue.out_of_order else command.serial)

    def advance(self, index, count):
        """The device completes submitted commands, unknown to the program."""
        while count and (command := self.queues[index].next_ready()):
            command.end()
            count -= 1

    def user_event(self, *_):
        self._add_event(Command())

    def set_event(self, _, event):
        self.events[event].end()

    def retain_event(self, _, event):
        self.event_references.append(event)

    def release_event(self, _, event):
        self.event_references.remove(event)

    def buffer(self, _, slot):
        self.buffers.append([])
        self.live_buffers.append(slot)
        storage = bytes_by_line(self.live_buffers + pinned_buffers(self))
        if storage.total() > self.peak_storage.total():
            self.peak_storage = storage

    def release_buffer(self, _, slot):
        self.live_buffers.remove(slot)


def blocked_commands(model):
    """Those that cannot start until a user event is set."""
    blocked = {event for event in model.events if not event.queue and not event.done}
    for command in model.commands:
        if not command.done and not blocked.isdisjoint(command.needs):
            blocked.add(command)
    return {command for command in blocked if command.queue}


def pinned_buffers(model):
    return [slot for slot, uses in enumerate(model.buffers)
            if slot not in model.live_buffers and not all(use.done for use in uses)]


def bytes_by_line(slots):
    counts = Counter(map(buffer_line, slots))
    return Counter({line: count * BUFFER_LINES[line] for line, count in counts.items()})


WEIGHTS = {"launch": 30, "write": 10, "flush": 10, "advance": 10, "wait": 4, "finish": 2, "read": 2,
           "refused": 2, "queue": 2, "release_queue": 1, "retain_event": 2, "release_event": 6,
           "buffer": 3, "use": 8, "release_buffer": 3, "kernel": 4}
GATED = {"user_event": 6, "after": 12, "set_event": 5}
OWNING = {"copy": 20, "buffer": 40, "use": 40, "release_buffer": 25}
CROWDED = {"queue": 60, "release_queue": 25, "kernel": 30}


def argument_for(step, model, queue, dice):
    """A number with which the step is valid and returns, or None."""
    def one_of(items):
        return dice.choice(items) if items else None

    held = [(index, model.events[index]) for index in model.event_references]
    if step in ("launch", "copy", "advance"):
        return dice.choice([1, 3, 63, 64, 65, dice.randint(1, 400)])
    if step == "wait":
        index = one_of([index for index, event in held if event.queue])
        event = index is not None and model.events[index]
        return index if event and event.queue.can_end([event]) else None
    if step in ("finish", "read"):
        return 0 if queue.can_end(queue.pending) else None
    if step == "after":
        return one_of([index for index, _ in held[-8:]])
    if step == "set_event":
        return one_of([index for index, event in held if not event.queue and not event.done])
    if step in ("retain_event", "release_event"):
        return one_of(model.event_references)
    if step == "use":
        # Only large storage is followed to its end; a small buffer's pin ends with a proof.
        return one_of([slot for slot in model.live_buffers
                       if BUFFER_LINES[buffer_line(slot)] >= LARGE_BYTES])
    if step == "release_buffer":
        return one_of(model.live_buffers)
    if step == "release_queue":
        return 0 if len(model.open_queues) > 1 else None
    return {"queue": int(dice.random() < 0.4), "buffer": len(model.buffers),
            "kernel": dice.randrange(2000)}.get(step, 0)


def random_program(seed, weights, steps):
    dice = random.Random(seed)
    model = Model()
    for step in dice.choices(list(weights), list(weights.values()), k=dice.randint(*steps)):
        index = dice.choice(model.open_queues)
        number = argument_for(step, model, model.queues[index], dice)
        if number is not None:
            model.do(step, len(model.queues) if step == "queue" else index, number)
    return model
