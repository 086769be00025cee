"""A pytest plugin that runs the planned tests, all of them, and logs each as it starts and ends."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

import pytest

import rdebate_plan as plan

NEVER = dict.fromkeys(
    ["maxfail", "lf", "failedfirst", "newfirst", "stepwise", "stepwise_skip", "looponfail", "usepdb", "trace",
     "testmon", "snapshot_update", "update_snapshots"],
    False,
)  # fmt: skip
UNFILTERED = {
    "keyword": "",
    "markexpr": "",
    "deselect": None,
    "ignore": None,
    "ignore_glob": None,
    "pyargs": False,
}
ONE_PROCESS = {"dist": "no", "numprocesses": 0, "tx": []}

# The attacks that are scripts and could not be loaded.
unloadable: set[str] = set()


def override(config: pytest.Config, options: Mapping[str, object]) -> None:
    for name, value in options.items():
        if hasattr(config.option, name):
            setattr(config.option, name, value)


def path_of(node: pytest.Item | pytest.Collector) -> str:
    return os.path.realpath(str(getattr(node, "path", None) or getattr(node, "fspath", "")))


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> None:
    override(config, NEVER)
    config.option.continue_on_collection_errors = True


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    root = str(getattr(config, "rootpath", None) or getattr(config, "rootdir", ""))
    chosen = sorted({os.path.join(root, name.split("::")[0]) for name in plan.ONLY or ()})
    if plan.ATTACK:
        config.args[:] = list(plan.ATTACK)
        override(config, UNFILTERED)
    elif chosen and all(map(os.path.isfile, chosen)):
        config.args[:] = chosen
    if plan.ATTACK or chosen:
        override(config, ONE_PROCESS)
        coverage: Any = config.pluginmanager.get_plugin("_cov")
        if coverage:  # A few tests cannot reach the coverage that is asked of all.
            coverage.options.cov_fail_under = 0
    if not hasattr(config, "workerinput"):  # Workers of xdist report through the main process.
        config.pluginmanager.register(Log())


class Script(pytest.Item):
    def runtest(self) -> None:
        try:
            plan.run_script(path_of(self))
        except Exception as error:
            if plan.cannot_load(error):
                unloadable.add(self.nodeid)
            raise

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: object = None) -> Any:
        excinfo.traceback = excinfo.traceback.cut(path=path_of(self))
        return excinfo.getrepr(style="short")


@pytest.hookimpl(tryfirst=True)
def pytest_make_collect_report(collector: pytest.Collector) -> pytest.CollectReport | None:
    from _pytest.reports import CollectReport  # Public only since pytest 7.

    if collector.nodeid in plan.PLAN["fatal"]:
        return CollectReport(collector.nodeid, "passed", None, [])
    is_attack = isinstance(collector, pytest.Module) and path_of(collector) in plan.ATTACK
    if is_attack and plan.is_script(path_of(collector)):
        return CollectReport(collector.nodeid, "passed", None, [Script.from_parent(collector, name="script")])
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    items[:] = [item for item in items if plan.wanted(item.nodeid, ":/")]
    for path in plan.ATTACK:
        names = plan.touched(path)
        if names:
            items[:] = [item for item in items if path_of(item) != path or item.name.split("[")[0] in names]


class Log:
    def __init__(self) -> None:
        self.results: dict[str, tuple[str, str]] = {}
        self.asserted: set[str] = set()
        self.left: set[str] = set()

    def pytest_sessionstart(self) -> None:
        plan.log("begin")

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        path = path_of(collector) if isinstance(collector, pytest.Module) else ""
        if path.endswith(".py") and not path.endswith("__init__.py"):
            plan.log("load", collector.nodeid)

    def pytest_exception_interact(
        self,
        node: pytest.Item | pytest.Collector,
        call: pytest.CallInfo[Any],
        report: pytest.CollectReport | pytest.TestReport,
    ) -> None:
        is_assertion = call.excinfo is not None and call.excinfo.errisinstance(AssertionError)
        if report.when == "collect" and plan.ATTACK and is_assertion:
            self.asserted.add(node.nodeid)
        if node.nodeid in self.results and call.excinfo is not None and plan.lacks_a_name(call.excinfo.value):
            self.results[node.nodeid] = ("unloadable", self.results[node.nodeid][1])

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            event = "failed" if report.nodeid in self.asserted else "unloadable"
            plan.log(event, report.nodeid, report.longreprtext)
        else:
            plan.log("skipped" if report.skipped else "stop", report.nodeid)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.left = {item.nodeid for item in session.items}

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        plan.log("start", nodeid)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        name = report.nodeid
        event, message = self.results.get(name, ("skipped", ""))
        if report.failed:
            lacks_fixture = plan.ATTACK and type(report.longrepr).__name__ == "FixtureLookupErrorRepr"
            event = "unloadable" if lacks_fixture or name in unloadable else "failed"
            message += report.longreprtext
        elif report.when == "call" and event == "skipped" and report.passed:
            event = "passed"
        elif report.skipped and event == "passed" and not hasattr(report, "context"):
            event = "skipped"
        self.results[name] = (event, message)
        # xdist reports a worker's death outside the three usual phases.
        if report.when not in ("setup", "call"):
            plan.log(event, name, self.results.pop(name)[1])
            self.left.discard(name)

    def pytest_sessionfinish(self) -> None:
        # Tests are left when one has called pytest.exit() or raised KeyboardInterrupt.
        if not self.left:
            plan.log("end")
