"""Tells two versions of a function apart on inputs near those that its tests and comments give it.

Arguments: NAME MODULE OTHER_MODULE FILE... The shortest difference is printed as CrossHair prints one.
"""

from __future__ import annotations

import ast
import contextlib
import copy
import importlib
import io
import random
import re
import signal
import sys
import time
from pathlib import Path
from typing import Any

INPUTS = 600
SECONDS = 2.0
CALL_SECONDS = 0.1
CALL_CHARACTERS = 2000
dice = random.Random(1)


def known_inputs(name: str, text: str) -> list[tuple[Any, ...]]:
    found = []
    for call in re.finditer(rf"\b{name}\(", text):
        rest = text[call.end() : call.end() + CALL_CHARACTERS]
        for end in re.finditer(r"\)", rest):
            with contextlib.suppress(SyntaxError, ValueError, TypeError):
                found.append(ast.literal_eval(f"({rest[: end.start()].rstrip(', ')},)"))
                break
    return found


def near(value: Any) -> Any:
    """Of the same type and sign, and made of the same parts."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, (int, float)):
        other = dice.choice([value + dice.randint(-3, 3), value * 2, type(value)(dice.randint(1, 12))])
        return other if other * value > 0 or value == 0 < other else value
    if isinstance(value, dict):
        return {key: near(item) if dice.random() < 0.5 else item for key, item in value.items()}
    if not isinstance(value, (str, list, tuple)) or not value:
        return value
    items, place = list(value), dice.randrange(len(value))
    changed = dice.choice(items) if isinstance(value, str) else near(items[place])
    dropped = [] if len(items) > 1 else [changed]
    items[place : place + 1] = dice.choice([[changed], [items[place], dice.choice(items)], dropped])
    return "".join(items) if isinstance(value, str) else type(value)(items)


def result(function: Any, arguments: tuple[Any, ...]) -> Any:
    signal.setitimer(signal.ITIMER_VIRTUAL, CALL_SECONDS)
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            return ast.literal_eval(repr(function(*copy.deepcopy(arguments))))
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def give_up(*_: object) -> None:
    raise TimeoutError


def main(name: str, module: str, other_module: str, *files: str) -> None:
    one, other = (getattr(importlib.import_module(each), name) for each in (module, other_module))
    known = known_inputs(name, "\n".join(Path(file).read_text(errors="replace") for file in files))
    signal.signal(signal.SIGVTALRM, give_up)
    deadline, differences = time.process_time() + SECONDS, []
    for _ in range(INPUTS if known else 0):
        arguments = dice.choice(known)
        for _ in range(dice.randint(1, 3)):
            arguments = tuple(near(each) if dice.random() < 0.6 else each for each in arguments)
        # An input that either version refuses may be one that no caller gives.
        with contextlib.suppress(Exception):
            own, theirs = result(one, arguments), result(other, arguments)
            if own != theirs and result(one, arguments) == own:
                given = ", ".join(map(repr, arguments))
                differences.append(
                    f"Given: ({given}),\n  one : returns {own!r}\n  other : returns {theirs!r}"
                )
        if time.process_time() > deadline:
            break
    print(min(differences, key=len, default=""))


if __name__ == "__main__":
    main(*sys.argv[1:])
