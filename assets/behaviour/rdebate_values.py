"""Writes a value down as code that would make it, in the terms of src/behaviour/program.rs."""

from __future__ import annotations

import ast
import builtins
import collections
import contextlib
import copy
import enum
import inspect
import io
import itertools
import json
import os
import re
import sys
import types
from typing import Any, List

Node = List[Any]
HOLE = "\0"
MOST_NODES = 400
LONGEST_TEXT = 8000
MOST_TRACKED = 4000
SEQUENCES: dict[type, str] = {list: "list", tuple: "tuple", set: "set"}
PLAIN = (type(None), bool, int, float, str, bytes, list, tuple, set, dict)
ROOT = os.path.join(os.path.realpath(os.environ["RDEBATE_ROOT"]), "")
with open(os.path.join(os.path.dirname(__file__), "files.json"), encoding="utf-8") as listing:
    FILES = json.load(listing)
TEST_NUMBERS = {ROOT + path: number for number, path in enumerate(FILES["tests"])}
# Whether each Python file of the repo is a test.
IS_TEST = {ROOT + path: kind == "tests" for kind, paths in FILES.items() for path in paths}


class Unrecordable(Exception):
    pass


def node(kind: str, text: str = "", *parts: Node) -> Node:
    return [kind, text, list(parts)]


class Step:
    """One line of a program. `later` holds the calls that may have changed its result since."""

    numbers = itertools.count()

    def __init__(self, name: str, code: Node, needs: list[Step], is_statement: bool = False) -> None:
        self.number = next(self.numbers)
        self.name, self.code, self.needs, self.is_statement = name, code, needs, is_statement
        self.later: list[Step] = []


# Each object is held beside its step, so that no other can take its id.
TRACKED: dict[int, tuple[Any, Step]] = {}
ROLES: dict[str, bool | None] = {}
NAMES: dict[int, tuple[Any, Node]] = {}
TREES: dict[str, list[Any]] = {}
# The latest functions that use a name which has no value yet, each with that name and its cell.
UNBOUND: collections.deque[tuple[Step, str, Any]] = collections.deque(maxlen=20)


def track(value: object, step: Step) -> None:
    TRACKED[id(value)] = (value, step)
    if len(TRACKED) > MOST_TRACKED:
        del TRACKED[next(iter(TRACKED))]


def is_test_file(path: str) -> bool | None:
    """None for a file that is not the repo's."""
    if path not in ROLES:
        ROLES[path] = IS_TEST.get(os.path.realpath(path))
    return ROLES[path]


def is_test_module(name: object) -> bool | None:
    return is_test_file(getattr(sys.modules.get(str(name)), "__file__", None) or "")


def importable(value: Any) -> Node | None:
    """The shortest import that gives `value`, which is the one least likely to move."""
    if id(value) in NAMES:
        return NAMES[id(value)][1]
    # Only a find is kept, since a module that is still loading has not given the value its name yet.
    found = find_import(value)
    if found:
        NAMES[id(value)] = (value, found)
    return found


def find_import(value: Any) -> Node | None:
    if isinstance(value, types.ModuleType):
        package, _, name = value.__name__.rpartition(".")
        return None if is_test_module(value.__name__) else node("import", f"{package} {name}")
    home = getattr(value, "__module__", None) or type(value).__module__
    if not isinstance(home, str) or is_test_module(home):
        return None
    own_name = getattr(value, "__name__", None)
    if home == "builtins" and getattr(builtins, str(own_name), None) is value:
        return node("atom", str(own_name))
    steps = home.split(".")
    for module in [steps[0].lstrip("_")] + [".".join(steps[: end + 1]) for end in range(len(steps))]:
        members = getattr(sys.modules.get(module), "__dict__", {})
        names = [name for name, member in list(members.items()) if member is value]
        if names:
            return node("import", f"{module} {own_name if own_name in names else names[0]}")
    outer, _, name = str(getattr(value, "__qualname__", "")).rpartition(".")
    holder = getattr(sys.modules.get(home), outer, None)
    if isinstance(holder, type) and getattr(holder, name, None) is value:
        found = importable(holder)
        return found and node("member", name, found)
    return None


class Writer:
    """Writes the values of one call, and notes the earlier steps that they need."""

    def __init__(self) -> None:
        self.needs: list[Step] = []
        self.room = MOST_NODES

    def variable(self, step: Step) -> Node:
        self.needs.append(step)
        return node("variable", step.name)

    def write(self, value: Any) -> Node:
        self.room -= 1
        kind = type(value)
        if self.room < 0 or (kind in (str, bytes) and len(value) > LONGEST_TEXT):
            raise Unrecordable
        if value is None:
            return node("nothing", "None")
        if kind is str:
            return node("text", value)
        if kind is bytes:
            return node("bytes", value.decode("latin-1"))
        if kind in (bool, int):
            return node("flag" if kind is bool else "integer", repr(value))
        if kind is float:
            return node("float", repr(value) if value - value == 0 else f'float("{value}")')
        if kind in SEQUENCES:
            return node(SEQUENCES[kind], "", *map(self.write, value))
        if kind is dict:
            return node("map", "", *(node("pair", "", *map(self.write, pair)) for pair in value.items()))
        if id(value) in TRACKED:
            return self.variable(TRACKED[id(value)][1])
        return self.write_object(value)

    def write_object(self, value: Any) -> Node:
        kind = type(value)
        if issubclass(kind, enum.Enum) and str(value.name).isidentifier():
            return node("member", value.name, self.write(kind))
        if "mock" in kind.__module__ or kind.__module__.startswith("_pytest") or value is os.environ:
            raise Unrecordable
        if kind is types.MethodType:
            return node("member", value.__name__, self.write(value.__self__))
        is_definition = issubclass(kind, (type, types.FunctionType))
        found = importable(value) if callable(value) or kind is types.ModuleType else find_import(value)
        if found:
            return found
        if is_definition and is_plain_named_tuple(value):
            return self.call(collections.namedtuple, value.__name__, list(value._fields))
        if is_definition:
            return self.variable(define(value))
        if kind in (io.StringIO, io.BytesIO):
            return self.call(kind, value.getvalue())
        if kind is type(re.compile("")):
            return self.call(re.compile, value.pattern, int(value.flags))
        if kind is object:
            return self.call(object)
        return self.part_of_tracked(value) or self.rebuilt(value)

    def call(self, function: object, *arguments: object, **keywords: object) -> Node:
        label = getattr(function, "__name__", "")
        given = [node("argument", str(at), self.write(value)) for at, value in enumerate(arguments)]
        given += [node("keyword", name, self.write(value)) for name, value in keywords.items()]
        return node("call", label, self.write(function), *given)

    def part_of_tracked(self, value: object) -> Node | None:
        """A test may have read it from an object that is known, which no call shows."""
        for _, (holder, step) in zip(range(12), reversed(TRACKED.values())):
            if type(holder) in (list, tuple):
                for at, item in enumerate(holder[:20]):
                    if item is value:
                        return node("code", f"{HOLE}[{at}]", self.variable(step))
            for name, member in attributes(holder).items():
                if member is value and not name.startswith("_"):
                    return node("member", name, self.variable(step))
        return None

    def rebuilt(self, value: Any) -> Node:
        """Calls its class as its `repr` does, or as pickle would, or with the attributes of the same names."""
        kind = type(value)
        if is_test_module(kind.__module__) is None:
            return self.as_shown(value) or self.as_pickled(value)
        if issubclass(kind, tuple) and hasattr(kind, "_fields"):
            return self.call(kind, *value)
        state = attributes(value)
        if all(getattr(kind, name) is getattr(object, name) for name in ("__init__", "__new__")):
            step = Step(f"{kind.__name__.lower()}#{id(value)}", self.call(kind), self.needs[:])
            track(value, step)
            for name, member in state.items():
                code = node("code", f"{HOLE}.{name} = {HOLE}", self.variable(step), self.write(member))
                step.later.append(Step("", code, self.needs[:], is_statement=True))
            return self.variable(step)
        if issubclass(kind, (BaseException, dict, list, str, int)) and not state:
            base = next(base for base in (BaseException, dict, list, str, int) if issubclass(kind, base))
            return self.call(kind, *(value.args if base is BaseException else [base(value)]))
        keywords = {}
        for name, parameter in inspect.signature(kind).parameters.items():
            if name not in state and parameter.default is parameter.empty:
                raise Unrecordable
            if name in state and state[name] is not parameter.default:
                keywords[name] = state[name]
        return self.call(kind, **keywords)

    def as_shown(self, value: object) -> Node | None:
        kind = type(value)
        try:
            shown: Any = ast.parse(repr(value), mode="eval").body
            if getattr(shown.func, "attr", None) != kind.__name__ != shown.func.id:
                return None
            keywords = {keyword.arg: ast.literal_eval(keyword.value) for keyword in shown.keywords}
            return self.call(kind, *map(ast.literal_eval, shown.args), **keywords)
        except (SyntaxError, ValueError, AttributeError):
            return None

    def as_pickled(self, value: Any) -> Node:
        if getattr(value, "tzinfo", None) is not None and type(value).__module__ == "datetime":
            # Pickle has a date as bytes, which could be neither read nor varied.
            naive = self.write(value.replace(tzinfo=None))
            naive[2].append(node("keyword", "tzinfo", self.write(value.tzinfo)))
            return naive
        function, arguments, *rest = value.__reduce__()
        if any(rest) or function.__module__ == "copyreg":
            raise Unrecordable
        return self.call(function, *arguments)


def attributes(value: object) -> dict[str, Any]:
    """Reads them without running any of the project's code."""
    try:
        return dict(object.__getattribute__(value, "__dict__"))
    except (AttributeError, TypeError):
        slots = [slot for slot in vars(type(value)).values() if inspect.ismemberdescriptor(slot)]
        return {slot.__name__: getattr(value, slot.__name__, None) for slot in slots}


def is_plain_named_tuple(value: Any) -> bool:
    """Such a class comes from a call, and so has no source."""
    members = vars(value)
    return "_fields" in members and "__annotations__" not in members and not members.get("_field_defaults")


def definition_of(value: Any) -> Any:
    """The syntax of a function or class that a test defines."""
    code = getattr(value, "__code__", None)
    path = code.co_filename if code else getattr(sys.modules.get(value.__module__), "__file__", "")
    if not is_test_file(path) or not hasattr(ast, "unparse"):
        raise Unrecordable
    if path not in TREES:
        with open(path, "rb") as source:
            kinds = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
            TREES[path] = [it for it in ast.walk(ast.parse(source.read())) if isinstance(it, kinds)]
    found = [it for it in TREES[path] if getattr(it, "name", "<lambda>") == value.__name__]
    if code:
        line = code.co_firstlineno
        found = [it for it in found if line in [at.lineno for at in [it, *getattr(it, "decorator_list", [])]]]
    else:
        # Of classes with one name, the last that is above the running test is taken.
        line = next((frame.f_lineno for frame in frames() if frame.f_code.co_filename == path), 0)
        found = sorted(found, key=lambda it: (it.lineno > line, -it.lineno))
    if not found:
        raise Unrecordable
    return copy.deepcopy(found[0])


def frames() -> list[types.FrameType]:
    found, frame = [], inspect.currentframe()
    while frame:
        found.append(frame)
        frame = frame.f_back
    return found


class Holes(ast.NodeTransformer):
    """Takes literals and the names of a class's fields out of a definition, so that they can be varied."""

    def __init__(self) -> None:
        self.parts: list[Node] = []

    def hole(self, part: Node) -> ast.Name:
        self.parts.append(part)
        return ast.Name(id=f"HOLE_{len(self.parts) - 1}_", ctx=ast.Load())

    def visit_Constant(self, constant: ast.Constant) -> ast.AST:
        return self.hole(Writer().write(constant.value)) if type(constant.value) in PLAIN else constant

    def visit_JoinedStr(self, text: ast.JoinedStr) -> ast.AST:
        return text

    def visit_ClassDef(self, definition: ast.ClassDef) -> ast.AST:
        for line in definition.body:
            if isinstance(line, ast.Assign) and isinstance(line.targets[0], ast.Name):
                line.targets[0] = self.hole(node("field", line.targets[0].id))
        return self.generic_visit(definition)


class TestAttributes(ast.NodeTransformer):
    """Puts in each value that a definition reads from `test`, the `self` of the running test."""

    def __init__(self, test: object, holes: Holes, writer: Writer) -> None:
        self.test, self.holes, self.writer = test, holes, writer

    def visit_FunctionDef(self, function: ast.FunctionDef) -> ast.AST:
        has_own_self = any(it.arg == "self" for it in function.args.args)
        return function if has_own_self else self.generic_visit(function)

    def visit_AsyncFunctionDef(self, function: Any) -> ast.AST:
        return self.visit_FunctionDef(function)

    def visit_Lambda(self, function: Any) -> ast.AST:
        return self.visit_FunctionDef(function)

    def visit_Attribute(self, attribute: ast.Attribute) -> ast.AST:
        if getattr(attribute.value, "id", None) == "self" and isinstance(attribute.ctx, ast.Load):
            value = getattr(self.test, attribute.attr, None)
            if value is not None and not inspect.ismethod(value):
                return self.holes.hole(self.writer.write(value))
        return self.generic_visit(attribute)


def define(value: Any) -> Step:
    """A step that defines `value` from its source, after steps for the names that the source uses."""
    tree = definition_of(value)
    scope = dict(vars(sys.modules[value.__module__]))
    for frame in reversed(frames()):
        if frame.f_globals.get("__name__") == value.__module__:
            scope.update(frame.f_locals)
    empty_cells = {}
    if isinstance(value, types.FunctionType):
        # What decorators do is recorded as calls.
        tree.decorator_list = []
        for name, cell in zip(value.__code__.co_freevars, value.__closure__ or ()):
            if is_filled(cell):
                scope[name] = cell.cell_contents
            else:
                scope.pop(name, None)
                empty_cells[name] = cell
    holes, writer = Holes(), Writer()
    tree = TestAttributes(scope.get("self"), holes, writer).visit(tree)
    names = [it for it in ast.walk(tree) if isinstance(it, ast.Name)]
    own = {it.arg for it in ast.walk(tree) if isinstance(it, ast.arg)} | {value.__name__}
    own |= {it.id for it in names if not isinstance(it.ctx, ast.Load)}
    used = sorted({it.id for it in names} & set(scope) - own)
    needs = writer.needs + [step for name in used for step in binding(name, scope[name])]
    text = vars(ast)["unparse"](holes.visit(tree))
    parts = [holes.parts[int(at)] for at in re.findall(r"HOLE_(\d+)_", text)]
    is_lambda = isinstance(tree, ast.Lambda)
    name = f"function#{id(value)}" if is_lambda else value.__name__
    step = Step(name, node("code", re.sub(r"HOLE_\d+_", HOLE, text), *parts), needs, not is_lambda)
    track(value, step)
    UNBOUND.extend((step, *each) for each in empty_cells.items())
    return step


def binding(name: str, value: object) -> list[Step]:
    """The steps after which `name` stands for `value`."""
    writer = Writer()
    code = writer.write(value)
    return writer.needs if code == node("variable", name) else [Step(name, code, writer.needs)]


def is_filled(cell: Any) -> bool:
    try:
        cell.cell_contents  # noqa: B018 - an empty cell raises
    except ValueError:
        return False
    return True


def bind_late_names() -> None:
    """A function may use a name that the test sets after it, such as that of a class which refers to itself."""
    for each in [each for each in UNBOUND if is_filled(each[2])]:
        UNBOUND.remove(each)
        step, name, cell = each
        with contextlib.suppress(Unrecordable):
            step.needs += binding(name, cell.cell_contents)
