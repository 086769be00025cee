"""Runs the programs in programs.json, and writes what each came to, as src/behaviour/outcome.rs reads it."""

from __future__ import annotations

import collections.abc
import contextlib
import dis
import functools
import inspect
import io
import itertools
import json
import os
import re
import resource
import signal
import sys
import time
import types
import zlib
from typing import Any, Iterator

from rdebate_probes import HITS

HERE = os.path.dirname(os.path.abspath(__file__))
HOLE = "\0"
ROOT = os.path.realpath(os.environ["RDEBATE_ROOT"])
LONGEST_LITERAL = 1500
MOST_ITEMS = 200
MOST_VIEWS = 40
SPARE_MEMORY = 300 << 20
RAISE = bytes([dis.opmap["RAISE_VARARGS"]])
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
EFFECTS = re.compile(
    r"socket\.(connect|bind|send|get(addr|host|name))|subprocess\.|shutil\.|ctypes\.dlopen|webbrowser\.|syslog\."
    r"|os\.(system|exec|fork|posix_spawn|spawn|kill|remove|rename|rmdir|mkdir|link|symlink|truncate|ch|utime)"
)


class Stopped(BaseException):
    """It is no `Exception`, so that the code under test does not catch it."""


class Guard:
    """Ends a call that takes too long, or that would act on anything outside this process."""

    def __init__(self) -> None:
        self.is_on = False
        self.ending = ""
        vars(sys)["addaudithook"](self.audit)
        for timer in (signal.SIGPROF, signal.SIGALRM):
            signal.signal(timer, lambda _, frame: self.stop("hung", frame))

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self.is_on and (
            has_effect(event)
            or (event == "open" and arguments[2] & WRITING and arguments[0] != os.devnull)
            or (event == "sqlite3.connect" and arguments[0] != ":memory:")
        ):
            self.stop("refused", inspect.currentframe())

    def stop(self, ending: str, frame: types.FrameType | None) -> None:
        # A module that is first imported in a call may take long, and would be left half loaded.
        while frame and frame.f_code.co_name != "_find_and_load":
            frame = frame.f_back
        if self.is_on and not frame:
            self.ending = self.ending or ending
            raise Stopped

    @contextlib.contextmanager
    def watching(self, seconds: float) -> Iterator[None]:
        # Processor time keeps a busy machine from looking like a hang. The clock is for a call that waits.
        self.is_on, self.ending = True, ""
        signal.setitimer(signal.ITIMER_PROF, seconds, 0.05)
        signal.setitimer(signal.ITIMER_REAL, 5 * seconds, 0.05)
        try:
            yield
        finally:
            self.is_on = False
            signal.setitimer(signal.ITIMER_PROF, 0)
            signal.setitimer(signal.ITIMER_REAL, 0)


@functools.lru_cache(maxsize=None)
def has_effect(event: str) -> bool:
    return EFFECTS.match(event) is not None


def literal(value: Any, is_loose: bool, depth: int = 0) -> str:
    """Plain data as source. The loose form is the same for values that a reader would call equal."""
    kind = type(value)
    if kind in (bool, int, float) and is_loose:
        return f"{value:.12g}" if kind is float and not value.is_integer() else str(int(value))
    if value is None or kind in (bool, int, str, bytes):
        return repr(value)
    if kind is float and value - value == 0:
        return repr(value)
    if kind not in (list, tuple, set, frozenset, dict) or depth > 12 or len(value) > MOST_ITEMS:
        raise ValueError
    items = [literal(item, is_loose, depth + 1) for item in value]
    if kind is dict:
        items = [f"{key}: {literal(item, is_loose, depth + 1)}" for key, item in zip(items, value.values())]
    if kind in (set, frozenset) or (kind is dict and is_loose):
        items.sort()
    text = ", ".join(items)
    if kind is tuple:
        return f"({text},)" if len(items) == 1 else f"({text})"
    return f"[{text}]" if kind is list else f"{{{text}}}" if items or kind is dict else "set()"


def views(value: Any, form: str, depth: int) -> Iterator[dict[str, Any]]:
    """What a test could assert of `value`, which the expression `form` gives."""
    with contextlib.suppress(ValueError):
        text, loose = literal(value, False), literal(value, True)
        if " at 0x" not in text and ROOT not in text:
            is_whole = len(text) <= LONGEST_LITERAL
            key = zlib.crc32(loose.encode()) + 1
            yield {"form": form, "text": text[:LONGEST_LITERAL], "key": key, "is_literal": is_whole}
        return
    kind = type(value)
    yield {"form": form, "text": f"a {kind.__name__}", "key": 0, "is_literal": False}
    if depth > 2 or isinstance(value, (type, types.ModuleType, types.FunctionType, types.MethodType)):
        return
    if isinstance(value, collections.abc.Iterator):
        # An iterator that the call returned is part of the call, errors and all.
        items = list(itertools.islice(value, MOST_ITEMS)) if form == HOLE else [None] * MOST_ITEMS
        if len(items) < MOST_ITEMS:
            yield from views(items, f"list({form})", depth)
        return
    with contextlib.suppress(Exception):
        yield from views_of_object(value, form, depth)


def views_of_object(value: Any, form: str, depth: int) -> Iterator[dict[str, Any]]:
    kind: Any = type(value)
    if kind in (list, tuple, dict):
        yield from views(len(value), f"len({form})", depth)
        for key in itertools.islice(value if kind is dict else range(len(value)), 8):
            yield from views(value[key], f"{form}[{literal(key, False)}]", depth + 1)
        return
    if kind.__module__ == "builtins" and kind.__repr__ is object.__repr__:
        return
    if kind.__str__ is not object.__str__:
        yield from views(str(value), f"str({form})", depth)
    elif kind.__repr__ is not object.__repr__:
        yield from views(repr(value), f"repr({form})", depth)
    if not kind.__name__.startswith("_"):
        yield from views(kind.__name__, f"type({form}).__name__", depth)
    if isinstance(value, collections.abc.Collection) and len(value) < MOST_ITEMS:
        whole = dict if isinstance(value, collections.abc.Mapping) else list
        yield from views(whole(value), f"{whole.__name__}({form})", depth + 1)
    for name in public_names(kind) + sorted(getattr(value, "__dict__", ())) if depth < 2 else ():
        if name.isidentifier() and not name.startswith("_"):
            with contextlib.suppress(Exception):
                yield from views(getattr(value, name), f"{form}.{name}", depth + 2 - (form == HOLE))


@functools.lru_cache(maxsize=None)
def public_names(kind: type) -> list[str]:
    is_data = (property, types.MemberDescriptorType)
    return [name for name in dir(kind) if isinstance(getattr(kind, name, None), is_data)]


def is_own_check(place: types.TracebackType) -> bool:
    """Whether a `raise` of the project's threw the error, so that a caller may rely on it."""
    code = place.tb_frame.f_code
    if not code.co_code.startswith(RAISE, place.tb_lasti) or "site-packages" in code.co_filename:
        return False
    return os.path.isfile(code.co_filename) and os.path.realpath(code.co_filename).startswith(ROOT)


def thrown(error: BaseException) -> dict[str, Any]:
    # A test can name only a class that it can import.
    classes = [
        kind for kind in type(error).__mro__ if "<" not in kind.__qualname__ and kind.__module__ != "program"
    ]
    place: Any = error.__traceback__
    while place.tb_next:
        place = place.tb_next
    try:
        message = str(error).strip().split("\n")[0][:200].encode("utf-8", "replace").decode()
    except Exception:  # noqa: BLE001 - it is the project's own `__str__`
        message = ""
    is_misuse = isinstance(error, (AttributeError, NameError))
    is_misuse |= isinstance(error, TypeError) and not is_own_check(place)
    return {
        "classes": [kind.__qualname__ for kind in classes],
        "module": "" if classes[0].__module__ == "builtins" else classes[0].__module__,
        "message": message,
        "is_misuse": is_misuse,
        "is_outside": is_misuse and place.tb_frame.f_code.co_filename == "<program>",
    }


def run(program: dict[str, Any], guard: Guard, seconds: float) -> object:
    scope = vars(sys.modules.setdefault("program", types.ModuleType("program")))
    scope.clear()
    scope["__name__"] = "program"
    HITS.clear()
    try:
        for imported in program["imports"]:
            exec(import_code(**imported), scope)  # noqa: S102 - running programs is this file's job
        setup, last = (
            compile("\n".join(program["setup"]), "<program>", "exec"),
            compile(program["last"], "<program>", "eval"),
        )
    except (Exception, SystemExit):  # noqa: BLE001 - this version lacks something that the program names
        return "unloadable"
    ending: object
    try:
        with guard.watching(seconds):
            exec(setup, scope)  # noqa: S102
            value = eval(last, scope)
            found = list(itertools.islice(views(value, HOLE, 0), MOST_VIEWS))
        ending = {"returned": found}
    except MemoryError:
        return "hung"
    except BaseException as error:  # noqa: BLE001 - whatever it raises is its result
        ending = {"threw": thrown(error)}
    return guard.ending or ending


@functools.lru_cache(maxsize=None)
def import_code(module: str, name: str, binding: str) -> types.CodeType:
    return compile(f"{f'from {module} ' if module else ''}import {name} as {binding}", "<imports>", "exec")


def limit_memory() -> None:
    with contextlib.suppress(OSError, ValueError), open("/proc/self/statm") as sizes:
        used = int(sizes.read().split()[0]) * resource.getpagesize()
        resource.setrlimit(
            resource.RLIMIT_AS, (used + SPARE_MEMORY, resource.getrlimit(resource.RLIMIT_AS)[1])
        )


def main() -> None:
    with open(os.path.join(HERE, "programs.json"), encoding="utf-8") as file:
        batch = json.load(file)
    for imported in {tuple(it.values()) for program in batch["programs"] for it in program["imports"]}:
        with contextlib.suppress(Exception, SystemExit):
            exec(import_code(*imported), {})  # noqa: S102
    sys.dont_write_bytecode = True
    limit_memory()
    guard, clock, dumps, leave = Guard(), time.monotonic, json.dumps, os._exit
    worked = time.process_time
    end, end_of_work = clock() + batch["seconds"], worked() + batch["seconds"]
    with open(os.path.join(HERE, "batch.outcomes"), "w", buffering=1) as log, open(
        os.devnull, "w"
    ) as nowhere:
        for program in batch["programs"]:
            sys.stdin, sys.stdout, sys.stderr = io.StringIO(), nowhere, nowhere
            started = clock()
            ending = run(program, guard, batch["patience"])
            log.write(dumps({"ending": ending, "hits": sorted(HITS), "seconds": clock() - started}) + "\n")
            if clock() > end + (0 if worked() > end_of_work else batch["delay"]):
                break
        log.write("end\n")
    # Nothing that a call left behind may run, and no one reads the runner's report.
    leave(0)
