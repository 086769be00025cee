"""What ten times the input costs, and how soon input past a limit is refused. The replies are scripted."""

from __future__ import annotations

import json
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

MIB = 1 << 20
MEMORY_CAP = 1024 * MIB
SECONDS_CAP = 60
TEST = ["--test", "grep -q right code.py"]
CODE = "def answer():\n    return 'wrong'\n"
EDIT = "code.py\n<<<<<<< SEARCH\n    return 'wrong'\n=======\n    return 'right'\n>>>>>>> REPLACE\n"
HUNK = "--- a/code.py\n+++ b/code.py\n@@ -1,2 +1,2 @@\n def answer():\n-    return 'wrong'\n+    return 'right'\n"

Prepare = Callable[[Path, int], list[str]]


def lines(size: int, form: str) -> str:
    return "".join(form.format(f"{number:08}") for number in range(size // len(form.format("0" * 8))))


def seated(folder: Path, reply: str) -> list[str]:
    (folder / "reply").write_text(reply)
    return ["run", "--protocol", "greedy", "--seat", f"cmd:cat {folder}/reply"]


def reply(folder: Path, size: int) -> list[str]:
    return seated(folder, lines(size, "Thought {} is in `code`.\n") + EDIT) + TEST


def nesting(folder: Path, size: int) -> list[str]:
    return seated(folder, f"{EDIT}```json\n{'[' * size}\n```\n") + TEST


def file(folder: Path, size: int) -> list[str]:
    (folder / "repo/code.py").write_text(CODE + lines(size, "value_{} = 1\n"))
    return seated(folder, EDIT) + TEST


def patch(folder: Path, size: int) -> list[str]:
    added = lines(size, "+line {}\n")
    new = f"--- /dev/null\n+++ b/data.txt\n@@ -0,0 +1,{len(added.splitlines())} @@\n{added}"
    (folder / "fix.diff").write_text(HUNK + new)
    return ["run", "--rounds", "0", "--patch", str(folder / "fix.diff"), *TEST]


def output(folder: Path, size: int) -> list[str]:
    return [*seated(folder, EDIT), "--test", f"yes a line of output | head -c {size}; cat code.py; {TEST[1]}"]


def row(folder: Path, size: int) -> list[str]:
    """The last row lacks a field, so that all is read and no debate starts."""
    first = json.dumps({"id": "a", "repo": "repo", "unused": "x" * size})
    (folder / "tasks.jsonl").write_text(f'{first}\n{{"id": "b"}}\n')
    return ["bench", str(folder / "tasks.jsonl"), "--seat", "search"]


def capped() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS_CAP, SECONDS_CAP))


def measure(rdebate: str, prepare: Prepare, size: int) -> tuple[float, str]:
    """The processor time of a run, tests included, and what it said."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run(["git", "init", "-q", folder / "repo"], check=True)
        (folder / "repo/code.py").write_text(CODE)
        command = [rdebate, *prepare(folder, size)]
        environment = {"PATH": os.environ["PATH"], "HOME": name, "RDEBATE_DISCOVER": "off"}
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        run = subprocess.run(
            command, cwd=folder / "repo", env=environment, preexec_fn=capped, capture_output=True, check=False
        )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        said = run.stderr.decode(errors="replace").splitlines()
        named = [line for line in said if "iB" in line] or said
        return seconds, f"exit {run.returncode}: {named[-1][-110:]}"


def main() -> None:
    rdebate = str(Path(sys.argv[1]).resolve())
    print(f"an empty reply: {measure(rdebate, reply, 0)[0]:.2f} s")
    inputs: list[tuple[Prepare, int, int]] = [
        (reply, 3 * MIB, 40 * MIB),
        (nesting, 3 * MIB, 40 * MIB),
        (file, 2 * MIB - 1024, 40 * MIB),
        (patch, 15 * MIB, 40 * MIB),
        (output, 100 * MIB, 0),
        (row, 15 * MIB, 40 * MIB),
    ]
    for prepare, large, excess in inputs:
        (tenth, _), (whole, said) = (measure(rdebate, prepare, size) for size in (large // 10, large))
        print(f"{prepare.__name__}: {tenth:.2f} s, and {whole:.2f} s for {large / MIB:.0f} MiB; {said}")
        if excess:
            seconds, said = measure(rdebate, prepare, excess)
            print(f"    {excess // MIB} MiB: {seconds:.2f} s; {said}")


if __name__ == "__main__":
    main()
