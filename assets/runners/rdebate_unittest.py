"""Runs `-m unittest …` or a script that calls unittest.main(), or else the planned attack, and logs each test."""

from __future__ import annotations

import importlib
import importlib.util
import inspect
import os
import re
import runpy
import sys
import traceback
import unittest
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any
from unittest import TestCase

import rdebate_plan as plan

# Its `run` is replaced.
RUNNER: Any = unittest.TextTestRunner


def name_of(test: TestCase) -> str:
    return re.sub(r"^(__main__|unittest\.loader\.(_FailedTest|ModuleSkipped))\.", "", test.id())


class Logged(unittest.TestResult):
    """Mixed into the runner's own result class."""

    current: TestCase | None = None
    _exc_info_to_string: Callable[..., str]

    def startTest(self, test: TestCase) -> None:
        self.current, self.event, self.message = test, "skipped", ""
        plan.log("start", name_of(test))
        super().startTest(test)

    def stopTest(self, test: TestCase) -> None:
        super().stopTest(test)
        if sys.exc_info()[0] is not KeyboardInterrupt:
            plan.log(self.event, name_of(test), self.message)
        self.current = None

    def note(self, test: TestCase, error: Any) -> None:
        is_script = os.path.realpath(test.id()) in plan.ATTACK
        blames_attack = plan.cannot_load if is_script else plan.lacks_a_name
        is_broken = type(test).__name__ == "_FailedTest" or (error and blames_attack(error[1]))
        text = self._exc_info_to_string(error, test) if error else "It passed, and was expected to fail."
        if self.current is None:  # A class or module fixture, named as in "setUpClass (tests.Parsing)".
            plan.log("unloadable", re.sub(r"^\w+ \((?:__main__\.)?(.*)\)$", r"\1", test.id()), text)
        else:
            self.event = "unloadable" if is_broken else "failed"
            self.message += text

    def addSuccess(self, test: TestCase) -> None:
        super().addSuccess(test)
        self.event = "passed"

    def addSkip(self, test: TestCase, reason: str) -> None:
        super().addSkip(test, reason)
        if self.current is None:
            plan.log("skipped", name_of(test))

    def addError(self, test: TestCase, error: Any) -> None:
        super().addError(test, error)
        self.note(test, error)

    def addFailure(self, test: TestCase, error: Any) -> None:
        super().addFailure(test, error)
        self.note(test, error)

    def addUnexpectedSuccess(self, test: TestCase) -> None:
        super().addUnexpectedSuccess(test)
        self.note(test, None)

    def addSubTest(self, test: TestCase, subtest: TestCase, error: Any) -> None:
        super().addSubTest(test, subtest, error)
        if error:
            self.note(test, error)


def prune(suite: TestCase | unittest.BaseTestSuite, keep: Callable[[TestCase], bool]) -> bool:
    """Keeps the suites themselves, since one may have a `run` of its own."""
    if isinstance(suite, unittest.BaseTestSuite):
        vars(suite)["_tests"] = [test for test in suite if prune(test, keep)]
        return True
    return keep(suite)


def planned(test: TestCase) -> bool:
    name = name_of(test)
    hides_chosen = type(test).__name__ == "_FailedTest" and any(
        name + "." in only for only in plan.ONLY or ()
    )
    return plan.wanted(name, ".") or (hides_chosen and name not in plan.DONE)


def run_logged(
    runner: Any, suite: unittest.TestSuite, run: Callable[..., unittest.TestResult] = RUNNER.run
) -> unittest.TestResult:
    RUNNER.run = run  # A test that runs tests is one test.
    runner.failfast = False
    runner.resultclass = type("Result", (Logged, runner.resultclass), {})
    prune(suite, planned)
    plan.log("begin")
    result = run(runner, suite)
    if not result.shouldStop:
        plan.log("end")
    RUNNER.run = run_logged
    return result


class Function(unittest.FunctionTestCase):
    def __init__(self, name: str, function: Callable[[], object]) -> None:
        def call() -> None:
            result = function()
            if inspect.iscoroutine(result):
                importlib.import_module("asyncio").run(result)

        super().__init__(call)
        self.name = name

    def id(self) -> str:
        return self.name

    __str__ = id


def import_file(path: str) -> ModuleType:
    folder, name = os.path.split(os.path.splitext(path)[0])
    while os.path.exists(os.path.join(folder, "__init__.py")):
        folder, package = os.path.split(folder)
        name = package + "." + name
    sys.path.insert(0, folder)
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise ImportError(f"{path} is not a Python module")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def tests_in(path: str, as_case: Callable[..., TestCase]) -> unittest.TestSuite:
    real_main = unittest.main
    vars(unittest)["main"] = lambda *_, **__: None  # It may be called without a guard.
    try:
        module = import_file(path)
    finally:
        vars(unittest)["main"] = real_main
    suite = unittest.TestSuite(unittest.defaultTestLoader.loadTestsFromModule(module))
    for name, value in list(vars(module).items()):
        if getattr(value, "__module__", None) != module.__name__:
            continue
        if name.startswith("test") and inspect.isfunction(value):
            if not needs_arguments(value):
                suite.addTest(as_case(module.__name__ + "." + name, value))
        elif name.startswith("Test") and inspect.isclass(value) and not issubclass(value, unittest.TestCase):
            for method in (method for method in dir(value) if method.startswith("test")):
                suite.addTest(as_case(f"{module.__name__}.{name}.{method}", getattr(value(), method)))
    names = plan.touched(path)
    prune(suite, lambda test: not names or test.id().rsplit(".", 1)[-1] in names)
    return suite


def needs_arguments(function: Callable[..., object]) -> bool:
    try:
        inspect.signature(function).bind()
    except TypeError:
        return not hasattr(function, "patchings")
    return False


def written_for_pytest(path: str) -> bool:
    with open(path, "rb") as source:
        return re.search(rb"\bpytest\b|def test\w*\((?!self\b|\))", source.read()) is not None


def run_attack() -> int:
    sys.path[0] = os.getcwd()
    if any(map(written_for_pytest, plan.ATTACK)) and importlib.util.find_spec("pytest"):
        sys.path.append(plan.HERE)
        return int(importlib.import_module("pytest").main(["-q", "-p", "rdebate_pytest", *plan.ATTACK]))
    suite, failed = load_attack(Function)
    if not suite.countTestCases():
        plan.log("begin")
        plan.log("end")
        return failed
    return not run_logged(unittest.TextTestRunner(), suite).wasSuccessful() or failed


def load_attack(as_case: Callable[..., TestCase]) -> tuple[unittest.TestSuite, bool]:
    """The attack's tests, and whether a file failed. A script is one test."""
    suite, failed = unittest.TestSuite(), False
    for path in plan.ATTACK:
        name, script = os.path.relpath(path), plan.is_script(path)
        if name in plan.DONE:
            continue
        plan.log("load", name)
        try:
            suite.addTest(
                as_case(name, partial(plan.run_script, path)) if script else tests_in(path, as_case)
            )
            plan.log("stop", name)
        except unittest.SkipTest:
            plan.log("skipped", name)
        except (Exception, SystemExit) as error:  # noqa: BLE001 - whatever an attack raises is its result
            plan.log(
                "failed" if isinstance(error, AssertionError) else "unloadable", name, traceback.format_exc()
            )
            traceback.print_exc()
            failed = True
    return suite, failed


def run_program() -> None:
    """Runs the module or script that the arguments name, and logs the tests that it runs."""
    RUNNER.run = run_logged
    if sys.argv[1] == "-m":
        sys.path[0], sys.argv = os.getcwd(), sys.argv[2:]
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        sys.path[0], sys.argv = os.path.dirname(os.path.abspath(sys.argv[1])), sys.argv[1:]
        runpy.run_path(sys.argv[0], run_name="__main__")


def main() -> None:
    if plan.ATTACK:
        sys.exit(int(run_attack()))
    run_program()


if __name__ == "__main__":
    main()
