"""pytest -p clqmem.pytest_plugin --clqmem

Each test is a phase, and its fixtures are another. A record is taken as each of the two ends.
"""
from __future__ import annotations

import functools
import os
import zlib
from collections.abc import Iterator
from typing import Any

import pytest

import clqmem

from . import _layer, _phase, _sizes, _text

_FIXTURES = "(fixtures)"
_PEAKS_SHOWN = 5


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("clqmem").addoption(
        "--clqmem", action="store_true",
        help="profile each test's OpenCL memory; fail it on a warning, or over its clqmem_limit")


def _request_layer() -> None:
    # Its report at exit would follow pytest's summary, once for each worker, and land in the
    # output of every program that a test starts. Whoever set the layer up has chosen otherwise.
    if not _layer.is_requested():
        os.environ.setdefault("CLQMEM_LOG", os.devnull)
    _layer.request()


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A conftest.py may call OpenCL as it is imported."""
    if early_config.known_args_namespace.clqmem:
        try:
            _request_layer()
        except clqmem.Error as error:
            raise pytest.UsageError(f"--clqmem: {error}") from None


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "clqmem_limit(size): with --clqmem, fail the test if its "
                                       "own peak of OpenCL memory is over size, such as '64M'")
    config.addinivalue_line("markers", "clqmem_allow(*kinds): with --clqmem, do not fail the test "
                                       "on these kinds of warning, such as 'launch-refused'")
    if config.getoption("clqmem"):
        try:
            _request_layer()
            clqmem.enable()
        except clqmem.Error as error:
            raise pytest.UsageError(f"--clqmem: {error}") from None
        config.pluginmanager.register(_Profiler(), "clqmem-profiler")


def _phase_name(item: pytest.Item) -> str:
    """A long id keeps its end, and gets a hash so that two tests are not added up."""
    text = _text.printable(item.nodeid).encode()
    if len(text) <= _layer.NAME_BYTES:
        return text.decode()
    mark = f" #{zlib.crc32(text):08x}"
    return "..." + text[len("...") + len(mark) - _layer.NAME_BYTES:].decode(errors="ignore") + mark


def _limit_bytes(item: pytest.Item) -> int | None:
    marker = item.get_closest_marker("clqmem_limit")
    if not marker:
        return None
    sizes = [*marker.args, *marker.kwargs.values()]
    try:
        if len(sizes) != 1:
            raise ValueError("it takes one size, such as '64M'")
        return _sizes.parse(sizes[0])
    except ValueError as error:
        problem = f"clqmem_limit({', '.join(map(repr, sizes))}): {error}"
    pytest.fail(problem, pytrace=False)


class _Profiler:
    def __init__(self) -> None:
        self._warnings = _phase.Warnings()
        self._phase = _FIXTURES
        self._limit_bytes: int | None = None
        self._has_record = False
        self._peaks: list[tuple[int, str, str]] = []

    def _enter(self, phase: str) -> None:
        """The first test's fixtures may yet choose the drivers, so they come before any call."""
        self._phase = phase
        if functions := _layer.functions(may_start=phase != _FIXTURES):
            functions.phase(phase.encode())

    def pytest_sessionstart(self) -> None:
        clqmem._phases_reserved = True

    def pytest_sessionfinish(self) -> None:
        clqmem._phases_reserved = False

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self._enter(_FIXTURES)
        self._limit_bytes = _limit_bytes(item)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Item) -> None:
        self._enter(_phase_name(item))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(self) -> None:
        self._enter(_FIXTURES)

    def _why_unmeasured(self, record: _phase.Json | None) -> str | None:
        """No record is no fault while the process has made no context."""
        if record:
            self._has_record = True
            return None
        try:
            _layer.connect().check_is_on()
        except clqmem.Error as error:
            return str(error)
        return "the layer gave no record in time" if self._has_record else None

    def _judge(self, item: pytest.Item, when: str) -> str:
        """Empty if the test may pass."""
        functions = _layer.functions(may_start=False)
        record = functions.phase_record() if functions else None
        if when == "call" and (reason := self._why_unmeasured(record)):
            return f"this test was not measured: {reason}"
        folder = str(item.config.invocation_params.dir)
        allowed = [kind for marker in item.iter_markers("clqmem_allow") for kind in marker.args]
        faults = [_text.warning(finding, self._phase, folder)
                  for finding in self._warnings.take_new(record) if finding["kind"] not in allowed]
        if record and record["process"]["phase"] != self._phase:
            if when == "call" and self._limit_bytes is not None:
                faults.append("this test's limit cannot be checked: its native code called "
                              "clqmem_phase, which starts the count again")
            return "\n".join(faults)
        peak = _phase.peak(record)
        if when == "call":
            item.user_properties += [("clqmem_peak_bytes", peak.bytes),
                                     ("clqmem_peak", _text.peak(peak))]
            if self._limit_bytes is not None and peak.bytes > self._limit_bytes:
                faults.insert(0, _text.over_limit(peak, self._limit_bytes))
        if faults and peak.owners:
            faults.append(_text.owners(peak, folder))
        return "\n".join(faults)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item,
                                  call: pytest.CallInfo[None]) -> Iterator[None]:
        """A fault becomes the test's exception, so that xfail and other plugins see it as one."""
        if faults := self._judge(item, call.when):
            if call.excinfo:
                item.add_report_section(call.when, "clqmem", faults)
            else:
                fail = functools.partial(pytest.fail, f"clqmem: {faults}", pytrace=False)
                call.excinfo = pytest.CallInfo.from_call(fail, call.when).excinfo
        # A subtest gets a report too, and what follows it starts from nothing.
        if call.when == "call":
            self._enter(self._phase)
        yield

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """With xdist, this is how the workers' figures reach the controller."""
        sizes: list[Any] = [value for name, value in report.user_properties
                            if name == "clqmem_peak_bytes"]
        texts = [str(value) for name, value in report.user_properties if name == "clqmem_peak"]
        if report.when == "teardown" and any(sizes):
            self._peaks.append((*max(zip(sizes, texts)), report.nodeid))

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.section("clqmem: highest peaks")
        for _, peak, test in sorted(self._peaks, reverse=True)[:_PEAKS_SHOWN]:
            terminalreporter.line(f"{_text.printable(test)}: {peak}")
        if not self._peaks:
            terminalreporter.line("no test was seen to take OpenCL memory")
