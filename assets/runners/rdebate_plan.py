"""What the Python helpers share: the plan that they follow and the log that they write."""

from __future__ import annotations

import ast
import json
import os
import runpy
import sys
from collections.abc import Iterator

HERE = os.path.dirname(os.path.abspath(__file__))
with open(os.path.join(HERE, "plan.json"), encoding="utf-8") as file:
    PLAN = json.load(file)
ONLY = None if PLAN["only"] is None else set(PLAN["only"])
DONE = set(PLAN["done"])
ATTACK = {os.path.realpath(entry["path"]): entry for entry in PLAN["attack"]}

# Bound now, because tests replace these.
_write, _dumps, _getpid = os.write, json.dumps, os.getpid
_OWNER = os.getpid()
_LOG = os.open(os.path.join(HERE, f"{_OWNER}.events"), os.O_WRONLY | os.O_CREAT | os.O_APPEND)


def log(event: str, name: str = "", message: str = "") -> None:
    if _getpid() != _OWNER:  # A test has forked.
        return
    if len(message) > 6000:
        message = message[:1500] + "\n[…]\n" + message[-4500:]
    line = _dumps({"event": event, "name": name, "message": message}, ensure_ascii=False)
    _write(_LOG, (line + "\n").encode("utf-8", "replace"))


def wanted(name: str, separators: str) -> bool:
    """Whether a test is to run. A name in the plan also stands for the tests beneath it."""
    if name in DONE:
        return False
    if ONLY is None or name in ONLY:
        return True
    return any(name[:at] in ONLY for at, letter in enumerate(name) if letter in separators)


def parse(path: str) -> ast.Module | None:
    try:
        with open(path, "rb") as source:
            return ast.parse(source.read(), path)
    except (SyntaxError, ValueError):
        return None


def test_functions(tree: ast.Module | ast.ClassDef) -> Iterator[ast.FunctionDef | ast.AsyncFunctionDef]:
    """The definitions that look like tests, at the top of a module or in its classes."""
    for node in tree.body:
        if isinstance(node, ast.ClassDef):
            yield from test_functions(node)
        elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)) and node.name.startswith("test"):
            yield node


def touched(path: str) -> set[str]:
    """The tests that an attack adds to an old file, or changes there. Empty means all of them."""
    entry, tree = ATTACK[path], parse(path)
    if entry["new"] or tree is None:
        return set()
    names = set()
    for node in test_functions(tree):
        lines = [part.lineno for part in ast.walk(node) if hasattr(part, "lineno")]
        if any(min(lines) <= line <= max(lines) for line in entry["lines"]):
            names.add(node.name)
    return names


def is_script(path: str) -> bool:
    """Whether an attack does its checking as it runs from top to bottom."""
    tree = parse(path)
    if tree is None or any(test_functions(tree)):
        return False
    inert = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
    body = tree.body[1:] if ast.get_docstring(tree) else tree.body
    inherits = any(isinstance(node, ast.ClassDef) and "Test" in node.name for node in body)
    return not inherits and not all(isinstance(node, inert) for node in body)


def run_script(path: str) -> None:
    argv, sys.argv = sys.argv, [path]
    sys.path[:0] = [os.path.dirname(path)]
    sys.path.append(os.getcwd())
    try:
        runpy.run_path(path, run_name="__main__")
    except SystemExit as leaving:
        if leaving.code:
            raise AssertionError(f"The script exited with {leaving.code!r}.") from None
    finally:
        sys.argv = argv


def lacks_a_name(error: BaseException) -> bool:
    """Whether an attack itself uses a name that it has neither defined nor imported."""
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    own = trace is not None and os.path.realpath(trace.tb_frame.f_code.co_filename) in ATTACK
    return own and isinstance(error, NameError)


def cannot_load(error: BaseException) -> bool:
    """Whether an error shows that an attack is broken, and not the code that it calls."""
    in_a_file = isinstance(error, SyntaxError) and os.path.isfile(error.filename or "")
    return in_a_file or isinstance(error, ImportError) or lacks_a_name(error)
