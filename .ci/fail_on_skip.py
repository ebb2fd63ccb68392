"""A pytest plugin for CI, where a skip means that .ci/run failed to install something."""

import os
from collections.abc import Generator

import pytest

type Report = pytest.TestReport | pytest.CollectReport


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport() -> Generator[None, Report, Report]:
    return _fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report() -> Generator[None, Report, Report]:
    return _fail_if_skipped((yield))


def _fail_if_skipped(report: Report) -> Report:
    """The only expected skip is for the data directory, if SPEECHACT_DATA is unset."""
    if report.skipped and not hasattr(report, "wasxfail"):
        reason = str(report.longrepr)
        if "SPEECHACT_DATA" not in reason or os.environ.get("SPEECHACT_DATA"):
            report.outcome, report.longrepr = "failed", f"unexpected skip: {reason}"
    return report
