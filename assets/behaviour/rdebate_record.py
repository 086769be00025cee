"""Notes the calls by which tests enter the project, each as a short program that makes it again.

The outermost call whose values can be written down is taken. An object is written as the calls that made it.
"""

from __future__ import annotations

import atexit
import collections
import dis
import inspect
import json
import operator
import os
import re
import sys
import threading
from types import CodeType, FrameType
from typing import Any

from rdebate_values import (
    HOLE,
    PLAIN,
    TEST_NUMBERS,
    TRACKED,
    Node,
    Step,
    Unrecordable,
    Writer,
    bind_late_names,
    importable,
    is_test_file,
    is_test_module,
    node,
    track,
)

# After this many calls from one line, ever fewer are looked at, and ever fewer of those are kept.
LOOKED_AT = 400
KEPT = 24
LATER_STEPS = 6
MOST_STEPS = 30
MOST_BYTES = 6_000_000
RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
# Python calls these by itself, and the other version may do the same work without them.
BINARY = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "add": "+", "sub": "-"}
BINARY.update({"mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "and": "&", "or": "|", "xor": "^"})
BINARY.update({"lshift": "<<", "rshift": ">>", "pow": "**"})
OPERATIONS = {name: f"(@ {sign} @)" for name, sign in BINARY.items()}
OPERATIONS.update({name: name + "(@)" for name in ("len", "str", "repr", "bool", "int", "float", "abs")})
OPERATIONS.update({name: name + "(@)" for name in ("iter", "next", "reversed", "bytes", "dir")})
OPERATIONS.update(getitem="@[@]", setitem="@[@] = @", delitem="del @[@]", format="format(@, @)", neg="(-@)")
OPERATIONS.update(getattr="getattr(@, @)", setattr="setattr(@, @, @)", delattr="delattr(@, @)", invert="(~@)")
# These get their operands the other way round.
REFLECTED = {"r" + name: OPERATIONS[name] for name in BINARY}
REFLECTED["contains"] = "(@ in @)"
COPIES = {"copy": "copy copy", "deepcopy": "copy deepcopy"}
CALLED_BY_NAME = ("__enter__", "__exit__")


def is_sampled(count: int, first: int) -> bool:
    return count <= first or count % (1 << (count // first).bit_length()) == 0


def unwrapped(member: Any) -> Any:
    for _ in range(8):
        inner = [inspect.getattr_static(member, name, None) for name in ("fget", "__func__", "__wrapped__")]
        names = [name for name, found in zip(("fget", "__func__", "__wrapped__"), inner) if found]
        if not names:
            break
        member = getattr(member, names[0])
    return member


def runs(member: object, code: CodeType) -> bool:
    return getattr(unwrapped(member), "__code__", None) is code


class Call:
    """The call that made a frame, as a step."""

    def __init__(self, frame: FrameType) -> None:
        bind_late_names()
        self.code, self.values, self.writer = frame.f_code, frame.f_locals, Writer()
        self.receiver: Any = None
        self.made: Any = None
        self.function: Any = None
        self.label = self.code.co_name
        self.is_statement = False
        code = self.as_method() or self.as_function(frame)
        if self.code.co_flags & inspect.CO_COROUTINE:
            code = node("call", "", node("import", "asyncio run"), node("argument", "0", code))
        self.step = Step("", code, self.writer.needs, self.is_statement)

    def as_method(self) -> Node | None:
        if not self.code.co_argcount:
            return None
        first, name = self.values[self.code.co_varnames[0]], self.code.co_name
        owner = first if issubclass(type(first), type) else type(first)
        member = next((vars(base)[name] for base in owner.__mro__ if name in vars(base)), None)
        if isinstance(member, property) and getattr(member.fset, "__code__", None) is self.code:
            self.receiver = first
            return self.operation(f"@.{name} = @", first, self.values[self.code.co_varnames[1]])
        if not runs(member, self.code) or (isinstance(member, staticmethod) and name != "__new__"):
            return None
        self.function = unwrapped(member)
        if name in ("__init__", "__new__"):
            self.label, self.made = owner.__name__, first if name == "__init__" else None
            return self.call(self.writer.write(owner), 1)
        self.receiver, self.label = first, f"{owner.__name__}.{name}"
        if isinstance(member, property):
            return node("member", name, self.writer.write(first))
        if name.startswith("__") and name not in CALLED_BY_NAME:
            return self.as_special_method(name[2:-2], first)
        return self.call(node("member", name, self.writer.write(first)), 1)

    def as_special_method(self, name: str, first: object) -> Node:
        if name == "call":
            return self.call(self.writer.write(first), 1)
        if name in COPIES:
            return node("call", "", node("import", COPIES[name]), self.writer.write(first))
        # Python passes only the operands, so any further parameter has its default.
        operands = [self.values[it] for it in self.code.co_varnames[1 : self.code.co_argcount]]
        if name in ("get", "set"):
            return self.through_descriptor(first, *operands[: 1 + (name == "set")])
        if name in REFLECTED:
            return self.operation(REFLECTED[name], operands[0], first)
        if name[0] == "i" and name[1:] in BINARY:
            # The function has the effect of `+=` and its kind, and is an expression.
            return self.writer.call(getattr(operator, name), first, operands[0])
        if name in OPERATIONS:
            return self.operation(OPERATIONS[name], first, *operands[: OPERATIONS[name].count("@") - 1])
        raise Unrecordable

    def through_descriptor(self, descriptor: object, holder: object, *assigned: object) -> Node:
        members = (each for base in type(holder).__mro__ for each in vars(base).items())
        name = next(name for name, member in members if member is descriptor)
        self.receiver, self.label, self.function = holder, f"{type(holder).__name__}.{name}", None
        if assigned:
            return self.operation(f"@.{name} = @", holder, *assigned)
        return node("member", name, self.writer.write(holder))

    def operation(self, form: str, *operands: object) -> Node:
        if form.count("@") != len(operands):
            raise Unrecordable
        self.function, self.is_statement = None, " = " in form or form.startswith("del ")
        return node("code", form.replace("@", HOLE), *map(self.writer.write, operands))

    def as_function(self, frame: FrameType) -> Node:
        name = self.code.co_name
        member = frame.f_globals.get(name)
        if runs(member, self.code):
            self.function = unwrapped(member)
            return self.call(importable(member) or node("import", f"{frame.f_globals['__name__']} {name}"), 0)
        # It may be a closure that an earlier call returned.
        for _, (value, step) in zip(range(30), reversed(TRACKED.values())):
            if inspect.isfunction(value) and value.__code__ is self.code and self.has_closure_of(value):
                self.function = value
                return self.call(self.writer.variable(step), 0)
        for holder in list(frame.f_globals.values()):
            if issubclass(type(holder), type) and isinstance(vars(holder).get(name), staticmethod):
                self.function, self.label = unwrapped(vars(holder)[name]), f"{holder.__name__}.{name}"
                if runs(self.function, self.code):
                    return self.call(node("member", name, self.writer.write(holder)), 0)
        raise Unrecordable

    def has_closure_of(self, function: Any) -> bool:
        cells = zip(self.code.co_freevars, function.__closure__ or ())
        return all(self.values[name] is cell.cell_contents for name, cell in cells)

    def call(self, callee: Node, skipped: int) -> Node:
        """Arguments that have their defaults are left out, since the defaults may be what changed."""
        parameters = parameters_of(self.function, skipped)
        has_rest = any(it.kind is it.VAR_POSITIONAL and self.values[it.name] for it in parameters)
        parts, write = [callee], self.writer.write
        for it in parameters:
            value = self.values[it.name]
            if it.kind is it.VAR_POSITIONAL:
                parts += [node("argument", it.name, write(item)) for item in value]
            elif it.kind is it.VAR_KEYWORD:
                if not all(key.isidentifier() for key in value):
                    raise Unrecordable
                parts += [node("keyword", key, write(item)) for key, item in value.items()]
            elif it.kind is not it.KEYWORD_ONLY and (has_rest or it.default is it.empty):
                parts.append(node("argument", it.name, write(value)))
            elif value is not it.default:
                kind = "argument" if it.kind is it.POSITIONAL_ONLY else "keyword"
                parts.append(node(kind, it.name, write(value)))
        return node("call", self.label, *parts)


def parameters_of(function: Any, skipped: int) -> list[inspect.Parameter]:
    return list(inspect.signature(function, follow_wrapped=False).parameters.values())[skipped:]


def program(last: Step, history: int) -> list[Step]:
    """`last` after the steps that made its objects, and up to `history` later steps on each of them."""
    found: dict[int, Step] = {}
    pending = [last]
    while pending:
        step = pending.pop()
        if step.number not in found:
            found[step.number] = step
            pending += step.needs + step.later[max(0, len(step.later) - history) :]
        if len(found) > MOST_STEPS:
            return program(last, history // 2) if history else []
    return [found[number] for number in sorted(found)]


class Recorder(threading.local):
    """Each thread has one of its own."""

    def __init__(self, hits: set[int]) -> None:
        self.hits = hits
        self.is_inside = False
        self.call: Call | None = None
        self.site: object = None
        self.test: int | None = None
        self.is_inner = False
        self.counts: collections.Counter[object] = collections.Counter()
        self.described: set[str] = set()
        self.unrecordable = self.dropped = self.written = 0

    def enter(self, frame: FrameType, _event: str, _argument: object) -> Any:
        if self.is_inside:
            return None
        code = frame.f_code
        is_test = is_test_file(code.co_filename)
        if is_test is None or (is_test and not extends_the_project(frame)) or not frame.f_back:
            return None
        caller = frame.f_back
        self.site = (caller.f_code, caller.f_lasti, code)
        self.counts[self.site] += 1
        self.is_inner = is_test_file(caller.f_code.co_filename) is False
        self.call = None
        if not is_sampled(self.counts[self.site], LOOKED_AT):
            self.dropped += 1
        elif code.co_name != "<module>" and is_starting(frame) and not is_made_already(frame):
            if self.is_inner and re.match(r"_[^_]|<", code.co_name):
                return None
            try:
                self.call = Call(frame)
            except Exception:  # noqa: BLE001 - looking at a value runs its code, which may raise anything
                self.unrecordable += not self.is_inner
                return None
            self.test = test_of(caller)
            self.hits.clear()
        self.is_inside, frame.f_trace_lines = True, False
        return self.leave

    def leave(self, frame: FrameType, event: str, result: object) -> Any:
        if event == "return" and self.is_inside:
            call, self.call, self.is_inside, frame.f_trace = self.call, None, False, None
            if call:
                try:
                    self.finish(call, result, last_instruction(frame).startswith(("RETURN", "YIELD")))
                except Exception:  # noqa: BLE001 - the tests must go on
                    self.unrecordable += 1
            return None
        return self.leave

    def finish(self, call: Call, result: object, has_returned: bool) -> None:
        step = call.step
        result = result if call.made is None else call.made
        is_new = has_returned and not call.code.co_flags & RESUMABLE and id(result) not in TRACKED
        items = result[:20] if isinstance(result, (list, tuple)) else []
        if is_new and any(type(it) not in PLAIN for it in [result, *items]):
            name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", type(result).__name__).lower().strip("_")
            step.name = f"{name}#{step.number}"
            track(result, step)
        self.keep(call)
        for changed in {id(call.receiver), id(result)} & TRACKED.keys() if has_returned else ():
            made = TRACKED[changed][1]
            if made is not step and step.code[0] != "member":
                made.later = [*made.later[1 - LATER_STEPS :], step]

    def keep(self, call: Call) -> None:
        hits = sorted(self.hits)
        path = (self.site, *hits)
        self.counts[path] += 1
        is_kept = is_sampled(self.counts[path], KEPT if hits else KEPT // 6)
        steps = program(call.step, LATER_STEPS) if is_kept else []
        # Half of the room is only for calls that reach the change.
        if not steps or self.written > (MOST_BYTES if hits else MOST_BYTES // 2):
            self.dropped += 1
            return
        lines = [{"name": it.name, "term": it.code, "is_statement": it.is_statement} for it in steps]
        self.log(
            "call", {"program": {"lines": lines, "is_inner": self.is_inner}, "test": self.test, "hits": hits}
        )
        if call.function:
            self.describe(call.label, call.function, int(call.receiver is not None or call.made is not None))
        owner = type(call.receiver if call.made is None else call.made)
        if owner.__name__ + "." not in self.described:
            self.described.add(owner.__name__ + ".")
            for name in dir(owner):
                member = inspect.getattr_static(owner, name, None)
                if (
                    inspect.isfunction(member)
                    and name[0] != "_"
                    and is_test_module(owner.__module__) is not None
                ):
                    self.describe(f"{owner.__name__}.{name}", member, 1)
        self.log_losses()

    def describe(self, label: str, function: object, skipped: int) -> None:
        if label in self.described:
            return
        self.described.add(label)
        parameters = []
        for it in parameters_of(function, skipped):
            if it.kind in (it.POSITIONAL_OR_KEYWORD, it.KEYWORD_ONLY):
                is_simple = type(it.default) in (bool, int, float, str, bytes)
                default = Writer().write(it.default if is_simple else None)
                parameters.append({"name": it.name, "default": None if it.default is it.empty else default})
        self.log("signature", {"label": label, "parameters": parameters})

    def log_losses(self) -> None:
        if self.unrecordable or self.dropped:
            self.log("lost", {"unrecordable": self.unrecordable, "dropped": self.dropped})
            self.unrecordable = self.dropped = 0

    def log(self, kind: str, content: object) -> None:
        """A run may be ended at any time, and a test may have replaced `open`."""
        line = (json.dumps({kind: content}, separators=(",", ":")) + "\n").encode()
        self.written += len(line)
        file = OPEN(f"{HERE}/{os.getpid()}.recorded", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        WRITE(file, line)
        CLOSE(file)


HERE, OPEN, WRITE, CLOSE = os.path.dirname(__file__), os.open, os.write, os.close


def last_instruction(frame: FrameType) -> str:
    return dis.opname[frame.f_code.co_code[frame.f_lasti]]


def is_starting(frame: FrameType) -> bool:
    """A generator's frame is entered again each time that it goes on."""
    if not frame.f_code.co_flags & RESUMABLE or frame.f_lasti < 0:
        return True
    return last_instruction(frame) == "RESUME" and not frame.f_code.co_code[frame.f_lasti + 1] & 3


def self_of(frame: FrameType) -> object:
    """The object that a frame of `__init__` sets up."""
    code = frame.f_code
    return (
        frame.f_locals.get(code.co_varnames[0]) if code.co_name == "__init__" and code.co_argcount else None
    )


def is_made_already(frame: FrameType) -> bool:
    return id(self_of(frame)) in TRACKED


def extends_the_project(frame: FrameType) -> bool:
    made = self_of(frame)
    return made is not None and any(is_test_module(base.__module__) is False for base in type(made).__mro__)


def test_of(frame: FrameType | None) -> int | None:
    while frame and not is_test_file(frame.f_code.co_filename):
        frame = frame.f_back
    return TEST_NUMBERS.get(os.path.realpath(frame.f_code.co_filename)) if frame else None


def start(hits: set[int]) -> None:
    recorder = Recorder(hits)
    atexit.register(recorder.log_losses)
    roles: dict[str, bool] = {}

    def enter(frame: FrameType, event: str, argument: object) -> Any:
        # This runs for every call of the process, most of which are the runner's own.
        path = frame.f_code.co_filename
        if path not in roles:
            roles[path] = is_test_file(path) is not None
        return recorder.enter(frame, event, argument) if roles[path] else None

    threading.settrace(enter)
    sys.settrace(enter)
    # A tool that measures coverage would take the recorder's place.
    vars(sys)["settrace"], vars(threading)["settrace"] = keep_ours(sys.settrace, enter), lambda _: None


def keep_ours(settrace: Any, ours: object) -> Any:
    return lambda _: settrace(ours)
