"""What tests ask of the owners in a record that the layer wrote."""
from checks import functions
from harness import program

GROWING, HEALTHY, LEAKS, LINES, VERDICTS, WASTE = (
    program(f"owners/{name}") for name in "growing healthy leaks lines verdicts waste".split())
# The values of the programs' parameter `kind`, and the cause of each one's owners.
KINDS = {"buffer": 0, "image": 1, "svm": 2, "device-usm": 3, "host-usm": 4}
CAUSES = {kind: kind.split("-")[-1] for kind in KINDS}
INTEL = "intel-integrated", "intel-discrete"


def owners(record, function, place="host", cause=None):
    """Those of one place whose stack passes through `function`."""
    return [owner for owner in record["owners"]
            if function in functions(owner["site"]) and owner["place"] == place
            and cause in (None, owner["cause"])]


def owned(record, function, place="host", cause=None, key="bytes"):
    return sum(owner[key] for owner in owners(record, function, place, cause))


def site_in(finding, role):
    """The functions of the finding's sites that have this role."""
    return [name for site in finding["sites"] if site["role"] == role for name in functions(site)]


def notes(result, kind):
    return [found for found in result.record["findings"]
            if (found["severity"], found["kind"]) == ("note", kind)]


def adding_up(record):
    """Gives the record, in which each place must be the sum of its owners."""
    places = [("host", 0, record["host"])]
    places += [("device", index, device) for index, device in enumerate(record["devices"])]
    for kind, index, place in places:
        its = [owner for owner in record["owners"]
               if (owner["place"], owner["device_index"]) == (kind, index)]
        for key in "bytes", "peak_bytes":
            assert sum(owner[key] for owner in its) == place[key], (kind, key)
        assert place["bytes"] <= place["peak_bytes"]
    listed = {owner["id"] for owner in record["owners"]}
    for point in record["timeline"]:
        assert {held["owner"] for held in point["owners"]} <= listed
        assert point["host_bytes"] <= record["host"]["peak_bytes"]
    return record
