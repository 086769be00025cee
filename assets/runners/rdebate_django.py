"""Runs a command that starts Django's test runner, with the planned tests or the attack as its suite."""

from __future__ import annotations

import importlib
import sys
import traceback
import unittest
from collections.abc import Callable
from typing import Any

import rdebate_plan as plan
import rdebate_unittest as driver

# The status with which this tells that the project's own code did not load.
UNLOADABLE = 70


def real_databases() -> set[str]:
    connections = importlib.import_module("django.db").connections
    return {
        alias for alias in connections if not connections[alias].settings_dict["ENGINE"].endswith(".dummy")
    }


def as_case(name: str, function: Callable[[], object]) -> unittest.TestCase:
    """A function as a test that has the test databases. It would otherwise reach those for development."""
    django_test, databases = importlib.import_module("django.test"), real_databases()
    plain = driver.Function(name, function)
    members = {
        "databases": databases,
        "runTest": lambda _: plain.runTest(),
        "id": lambda _: name,
        "__str__": lambda _: name,
    }
    case: unittest.TestCase = type(
        "Function", (django_test.TestCase if databases else django_test.SimpleTestCase,), members
    )()
    return case


def attack_suite() -> unittest.TestSuite:
    wrapper = importlib.import_module("django.db.backends.base.base").BaseDatabaseWrapper

    def refuse(_: object) -> None:
        raise RuntimeError("An attack may use the database only inside a test.")

    def give_databases(test: Any) -> bool:
        if not hasattr(test, "databases"):
            test.databases = real_databases()
        return True

    # The test databases do not exist yet.
    connect, wrapper.ensure_connection = wrapper.ensure_connection, refuse
    try:
        suite, _ = driver.load_attack(as_case)
    finally:
        wrapper.ensure_connection = connect
    driver.prune(suite, give_databases)
    return suite


def steer(runner_class: Any) -> None:
    build_suite = runner_class.build_suite

    def planned_suite(runner: Any, *args: object, **options: object) -> unittest.TestSuite:
        runner_class.build_suite = build_suite  # A test that runs tests is one test.
        # A trial that was killed has left its test database, and no one is there to answer for it.
        runner.interactive = runner.pdb = False
        runner.parallel = 1
        suite: unittest.TestSuite = attack_suite() if plan.ATTACK else build_suite(runner, *args, **options)
        driver.prune(suite, driver.planned)
        return suite

    runner_class.build_suite = planned_suite


def main() -> None:
    steer(importlib.import_module("django.test.runner").DiscoverRunner)
    try:
        driver.run_program()
    except Exception as error:  # noqa: BLE001 - Django's set-up runs the project's code, which may raise anything
        traceback.print_exc()
        if isinstance(error, (ImportError, SyntaxError, NameError)):
            sys.exit(UNLOADABLE)
        plan.log("begin")
        plan.log("end")
        sys.exit(1)


if __name__ == "__main__":
    main()
