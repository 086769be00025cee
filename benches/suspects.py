"""Whether the first prompt holds the code of a real fix, and how soon it is ready in a large repo."""

from __future__ import annotations

import argparse
import json
import re
import shlex
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

FILES = 50_000
RUNS = 5
TOP = 5
CONTEXT = 3


def first_prompt(
    rdebate: str, repo: Path, command: str, scratch: Path, words: str | None = None
) -> tuple[dict[str, Any], str]:
    """Holds a debate whose seat only saves the first prompt, which from words alone is a skeptic's."""
    saved = scratch / ("skeptic" if words else "proposer")
    saved.unlink(missing_ok=True)
    seat = f"cmd:sh -c {shlex.quote(f'cat >{scratch}/$RDEBATE_ROLE; exit 1')}"
    arguments = [rdebate, "run", "--json", "--rounds", "1", "--test", command, "--seat", seat]
    arguments += [words] if words else []
    environment = ["env", f"XDG_DATA_HOME={scratch}/data", "RDEBATE_DISCOVER=off"]
    run = subprocess.run(environment + arguments, cwd=repo, capture_output=True, text=True, check=False)
    if not saved.exists():
        raise SystemExit(run.stderr)
    return json.loads(run.stdout), saved.read_text()


def changed_lines(diff: str, path: str, first_line: int) -> list[str]:
    """Of the first hunk from that line on: the lines that it removes, or else those beside what it adds."""
    parts = [part for part in re.split(r"^--- ", diff, flags=re.MULTILINE) if part.startswith(f"a/{path}\n")]
    for start, length, body in re.findall(
        r"^@@ -(\d+),(\d+).*\n((?:[-+ ].*\n)*)", parts[0], flags=re.MULTILINE
    ):
        if int(start) + int(length) - CONTEXT > first_line:
            lines = body.splitlines()
            removed = [line for line in lines if line.startswith("-")]
            return [
                line[1:].strip() for line in removed or [line for line in lines if line.startswith(" ")][2:4]
            ]
    return []


def aim(rdebate: str, listing: Path, folder: Path, scratch: Path, by_words: bool) -> None:
    cases = json.loads(listing.read_text())
    cases = cases["cases"] if isinstance(cases, dict) else cases
    shown = top = 0
    for case in cases:
        words = case["symptom"] if by_words else None
        result, prompt = first_prompt(rdebate, folder / case["id"], case["test_command"], scratch, words)
        diff = (folder / f"{case['id']}.fix.patch").read_text()
        faults = {
            rank: changed_lines(diff, suspect["path"], suspect["line"])
            for rank, suspect in enumerate(result["suspects"], 1)
            if suspect["path"] in case["fix_files"] and suspect["name"] in case["fix_functions"]
        }
        is_shown = any(lines and all(line in prompt for line in lines) for lines in faults.values())
        shown += is_shown
        top += any(rank <= TOP for rank in faults)
        print(
            f"{case['id']:32} rank {min(faults, default='-'):>2}  shown {is_shown!s:5}  {len(prompt.encode())} bytes"
        )
    print(f"in the first prompt: {shown} of {len(cases)}; in the top {TOP}: {top} of {len(cases)}")


def large_repo(repo: Path) -> None:
    for number in range(FILES):
        path = repo / f"package{number // 100}" / f"module{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        body = "def step_{0}_{1}(items, limit):\n    total = sum(items)\n    return min(total, limit + {1})\n\n\n"
        path.write_text("".join(body.format(number, each) for each in range(30)))
    (repo / "test_step.py").write_text("from package7.module700 import *\n\nassert step_700_3([9], 1) == 1\n")
    for command in (
        "init -q",
        "add -A",
        "-c user.name=b -c user.email=b@example.invalid -c gc.auto=0 commit -qm b",
    ):
        subprocess.run(["git", *command.split()], cwd=repo, check=True)


def speed(rdebate: str, scratch: Path) -> None:
    repo = scratch / "large"
    large_repo(repo)
    greps, waits, snapshots = [], [], []
    for _ in range(RUNS):
        started = time.monotonic()
        subprocess.run(["git", "grep", "-c", "step_700_3"], cwd=repo, capture_output=True, check=True)
        greps.append(time.monotonic() - started)
        result, prompt = first_prompt(rdebate, repo, "python3 test_step.py", scratch)
        if "def step_700_3" not in prompt:
            raise SystemExit("the prompt lacks the faulty function")
        journal = next(scratch.glob(f"data/**/{result['id']}/journal.jsonl"))
        lines = [json.loads(line) for line in journal.read_text().splitlines() if line]
        at = {line.get("event"): line["at"] / 1000 for line in reversed(lines)}
        snapshots.append(at["opened"] - at["began"])
        waits.append(at["turn_began"] - at["reproduced"])
    grep, snapshot, wait = map(statistics.median, (greps, snapshots, waits))
    print(
        f"{FILES} files, median of {RUNS}: git grep {grep:.2f} s, snapshot {snapshot:.2f} s, prompt {wait:.2f} s"
    )
    print(
        f"snapshot and prompt: {(snapshot + wait) / grep:.1f} times git grep; prompt alone: {wait / grep:.1f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rdebate", type=Path)
    parser.add_argument(
        "--cases", type=Path, nargs=2, metavar=("LIST", "FOLDER"), help="without it, measures speed"
    )
    parser.add_argument("--words", action="store_true", help="give each case's symptom; its tests must pass")
    arguments = parser.parse_args()
    rdebate = str(arguments.rdebate.resolve())
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.cases:
            aim(rdebate, arguments.cases[0], arguments.cases[1], Path(scratch), arguments.words)
        else:
            speed(rdebate, Path(scratch))


if __name__ == "__main__":
    main()
