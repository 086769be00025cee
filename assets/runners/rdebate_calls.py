"""Loaded as sitecustomize: notes which functions of the repo a process calls."""

from __future__ import annotations

import atexit
import os
import sys
import threading
from types import FrameType

ROOT = os.path.join(os.environ["RDEBATE_CALLS_ROOT"], "")
CALLED: set[tuple[str, int]] = set()


def note(frame: FrameType, _event: str, _argument: object) -> None:
    CALLED.add((frame.f_code.co_filename, frame.f_code.co_firstlineno))


def save() -> None:
    sys.settrace(None)
    path = os.path.join(os.path.dirname(__file__), f"{os.getpid()}.calls")
    with open(path, "w", encoding="utf-8", errors="replace") as calls:
        for source, line in list(CALLED):
            if source.startswith(ROOT):
                calls.write(f"{line} {source[len(ROOT) :]}\n")


atexit.register(save)
# A trace function that returns None hears of calls alone, not of lines.
threading.settrace(note)
sys.settrace(note)
