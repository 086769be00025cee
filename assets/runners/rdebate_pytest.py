"""A pytest plugin that runs the planned tests, all of them, and logs each as it starts and ends."""

import os

import pytest

import rdebate_plan as plan

NEVER = dict(
    maxfail=0, lf=False, failedfirst=False, newfirst=False, stepwise=False, stepwise_skip=False,
    looponfail=False, usepdb=False, trace=False, testmon=False, snapshot_update=False, update_snapshots=False,
)  # fmt: skip
UNFILTERED = dict(keyword="", markexpr="", deselect=None, ignore=None, ignore_glob=None, pyargs=False)
ONE_PROCESS = dict(dist="no", numprocesses=0, tx=[])


def override(config, options):
    for name, value in options.items():
        if hasattr(config.option, name):
            setattr(config.option, name, value)


def path_of(node):
    return os.path.realpath(str(getattr(node, "path", None) or node.fspath))


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config):
    override(config, NEVER)
    config.option.continue_on_collection_errors = True


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    root = str(getattr(config, "rootpath", None) or config.rootdir)
    chosen = sorted({os.path.join(root, name.split("::")[0]) for name in plan.ONLY or ()})
    if plan.ATTACK:
        config.args[:] = list(plan.ATTACK)
        override(config, UNFILTERED)
    elif chosen and all(map(os.path.isfile, chosen)):
        config.args[:] = chosen
    if plan.ATTACK or chosen:
        override(config, ONE_PROCESS)
        coverage = config.pluginmanager.get_plugin("_cov")
        if coverage:  # A few tests cannot reach the coverage that is asked of all.
            coverage.options.cov_fail_under = 0
    if not hasattr(config, "workerinput"):  # Workers of xdist report through the main process.
        config.pluginmanager.register(Log())


class Script(pytest.Item):
    unloadable = set()

    def runtest(self):
        try:
            plan.run_script(path_of(self))
        except Exception as error:
            if plan.cannot_load(error, path_of(self)):
                self.unloadable.add(self.nodeid)
            raise

    def repr_failure(self, excinfo):
        excinfo.traceback = excinfo.traceback.cut(path=path_of(self))
        return excinfo.getrepr(style="short")


@pytest.hookimpl(tryfirst=True)
def pytest_make_collect_report(collector):
    from _pytest.reports import CollectReport

    if collector.nodeid in plan.PLAN["fatal"]:
        return CollectReport(collector.nodeid, "passed", None, [])
    if isinstance(collector, pytest.Module) and path_of(collector) in plan.ATTACK:
        if plan.is_script(path_of(collector)):
            return CollectReport(collector.nodeid, "passed", None, [Script.from_parent(collector, name="script")])
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if plan.wanted(item.nodeid, ":/")]
    for path in plan.ATTACK:
        names = plan.touched(path)
        if names:
            items[:] = [item for item in items if path_of(item) != path or item.name.split("[")[0] in names]


class Log:
    def __init__(self):
        self.results = {}
        self.asserted = set()
        self.left = set()

    def pytest_sessionstart(self):
        plan.log("begin")

    def pytest_collectstart(self, collector):
        if isinstance(collector, pytest.Module):
            if path_of(collector).endswith(".py") and not path_of(collector).endswith("__init__.py"):
                plan.log("load", collector.nodeid)

    def pytest_exception_interact(self, node, call, report):
        if report.when == "collect" and plan.ATTACK and call.excinfo.errisinstance(AssertionError):
            self.asserted.add(node.nodeid)

    def pytest_collectreport(self, report):
        if report.failed:
            event = "failed" if report.nodeid in self.asserted else "unloadable"
            plan.log(event, report.nodeid, report.longreprtext)
        else:
            plan.log("skipped" if report.skipped else "stop", report.nodeid)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session):
        self.left = {item.nodeid for item in session.items}

    def pytest_runtest_logstart(self, nodeid):
        plan.log("start", nodeid)

    def pytest_runtest_logreport(self, report):
        name = report.nodeid
        event, message = self.results.get(name, ("skipped", ""))
        if report.failed:
            lacks_fixture = plan.ATTACK and type(report.longrepr).__name__ == "FixtureLookupErrorRepr"
            event = "unloadable" if lacks_fixture or name in Script.unloadable else "failed"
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

    def pytest_sessionfinish(self):
        # Tests are left when one has called pytest.exit() or raised KeyboardInterrupt.
        if not self.left:
            plan.log("end")
