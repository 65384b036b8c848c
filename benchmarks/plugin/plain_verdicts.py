"""A pytest plugin that writes every test's verdict to the file $PLAIN_VERDICTS, as JSON.

It shares no code with the recorder, whose verdicts are compared with these.
"""

import json
import os

verdicts = {}


def pytest_configure(config):
    # The two things that Faultlens overrides on purpose.
    config.option.maxfail = 0
    config.option.continue_on_collection_errors = True


def pytest_collectreport(report):
    if not report.passed:
        verdicts[report.nodeid] = report.outcome


def pytest_runtest_logreport(report):
    is_subtest = hasattr(report, "context")
    if report.failed:
        verdicts[report.nodeid] = "failed"
    elif verdicts.setdefault(report.nodeid, "passed") == "passed" and report.skipped:
        verdicts[report.nodeid] = "passed" if is_subtest else "skipped"


def pytest_sessionfinish(session):
    if not hasattr(session.config, "workerinput"):
        with open(os.environ["PLAIN_VERDICTS"], "w", encoding="utf-8") as file:
            json.dump(verdicts, file)
