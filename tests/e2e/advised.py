"""Edits a script of lives.py as a step of saving says, knowing nothing of how it was worked out."""
from checks import functions
from lives import Lives

READS = "launch", "read"
WAITS = "finish", "read"


def slots_of(step):
    name, *numbers = step
    return {"view": numbers, "ask": numbers, "launch": numbers[1:], "write": numbers[1:],
            "read": numbers[1:], "record": numbers[2:], "finish": [], "run": [],
            "drop": []}.get(name, numbers[:1])


def edited(script, saving, storage, owner_of):
    """The script with the advice followed for one storage."""
    its = [at for at, step in enumerate(script)
           if storage in (owner_of[slot] for slot in slots_of(step))]
    uses = [at for at in its if script[at][0] in (*READS, "write")]
    reads = [at for at in uses if script[at][0] in READS]
    queues = {script[at][1] for at in uses}
    if any(script[at][0] == "record" for at in its):
        return script
    if not reads:
        is_dropped = saving["kind"] == "unused" or saving["makes_later"]
        return [step for at, step in enumerate(script) if not (is_dropped and at in its)]

    def held(end):
        references = Lives(script[:end]).references
        return [slot for slot in references.elements() if owner_of[slot] == storage]

    finishes = [("finish", queue) for queue in queues]
    before, dropped = {}, set()
    if saving["kind"] == "wait" and not held(len(script)):
        before[its[-1]] = finishes
    if saving["releases_earlier"]:
        waits = [at for at in range(uses[-1], len(script))
                 if script[at][0] in WAITS and {script[at][1]} == queues]
        after = [uses[-1]] if saving["waits"] else waits
        if after:
            before[after[0] + 1] = finishes * bool(saving["waits"]) + [
                ("release", slot) for slot in held(after[0] + 1)]
            dropped = {at for at in its if at > after[0]}
    if saving["makes_later"]:
        moved = [at for at in its if at < reads[0]]
        before[reads[0]] = [("write", script[reads[0]][1], script[at][2]) if at in uses
                            else script[at] for at in moved]
        dropped.update(moved)
    return [step for at in range(len(script) + 1)
            for step in before.get(at, []) + script[at:at + (at not in dropped)]]


def advised(model, saving):
    lines = {f"make{name.removeprefix('line_')}" for site in saving["sites"]
             if site["role"] == "made at" for name in functions(site) if name.startswith("line_")}
    script = model.script
    for step in model.script:
        if step[0] in lines:
            script = edited(script, saving, step[1], model.storage)
    return Lives(script)
