"""Runs solution.py on an input, and compares what it prints with the expected output."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

PROGRAM = Path(__file__).resolve().parent.parent / "solution.py"
TOLERANCE = 1e-5
SHOWN = 400


@dataclass
class Judge:
    seconds: float
    input_file: str = ""
    output_file: str = ""

    def check(self, given: str, expected: str) -> None:
        printed = self.run(given)
        words, wanted = printed.lower().split(), expected.lower().split()
        assert len(words) == len(wanted) and all(map(is_same, words, wanted)), (
            f"printed {printed[:SHOWN]!r}, expected {expected[:SHOWN]!r}"
        )

    def run(self, given: str) -> str:
        with tempfile.TemporaryDirectory() as folder:
            if self.input_file:
                Path(folder, Path(self.input_file).name).write_bytes(given.encode())
            try:
                ran = subprocess.run(
                    [sys.executable, str(PROGRAM)],
                    input=given.encode(),
                    capture_output=True,
                    cwd=folder,
                    timeout=self.seconds,
                    check=False,
                )
            except subprocess.TimeoutExpired:
                raise AssertionError(f"took more than {self.seconds} s") from None
            assert ran.returncode == 0, ran.stderr.decode(errors="replace")
            written = Path(folder, Path(self.output_file).name)
            printed = written.read_bytes() if written.is_file() else ran.stdout
            return printed.decode(errors="replace")


def is_same(word: str, wanted: str) -> bool:
    if word == wanted:
        return True
    # Whole numbers can be too long for a float to tell apart.
    if word.lstrip("-").isdigit() and wanted.lstrip("-").isdigit():
        return word.lstrip("0") == wanted.lstrip("0")
    try:
        return abs(float(word) - float(wanted)) < TOLERANCE
    except ValueError:
        return False
