"""What a token of a `fusion` seat costs beside its members alone, on running llama.cpp servers."""

from __future__ import annotations

import argparse
import json
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path
from typing import Any

CODE = 'def pages(n):\n    """How many pages of ten it takes to show n items."""\n    return n // 10\n'
TEST = "from pages import pages\n\nassert pages(25) == 3\n"
LOOPBACK = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def post(url: str, route: str, body: dict[str, Any]) -> Any:
    with LOOPBACK.open(f"{url}/{route}", json.dumps(body).encode()) as reply:
        return json.load(reply)


def fused(rdebate: str, urls: list[str], repo: Path) -> tuple[str, int, float]:
    """The prompt, the tokens decoded, and the seconds that they took, once the servers hold the prompt."""
    for name, text in [("pages.py", CODE), ("test_pages.py", TEST)]:
        (repo / name).write_text(text)
    subprocess.run(["git", "init", "-q"], cwd=repo, check=True)
    seat = "fusion:" + ",".join(f"llama.cpp:m{n}@{url}" for n, url in enumerate(urls))
    run = [
        rdebate,
        "run",
        "--json",
        "--protocol",
        "greedy",
        "--test",
        "python3 test_pages.py",
        "--seat",
        seat,
    ]
    for _ in range(2):
        command = ["env", f"XDG_DATA_HOME={repo}/.git/data", *run]
        result = json.loads(subprocess.run(command, cwd=repo, capture_output=True, check=False).stdout)
    journal = next(repo.glob(f".git/data/**/{result['id']}/journal.jsonl")).read_text()
    events = {line.get("event"): line for line in map(json.loads, journal.splitlines())}
    began, ended = events["turn_began"], events["turn_ended"]
    print(f"{result['outcome']}, with {journal.count('dissent')} dissents:\n{ended['answer']['text']}\n")
    return began["prompt"], ended["usage"]["output_tokens"] // len(urls), (ended["at"] - began["at"]) / 1000


def alone(url: str, prompt: str, tokens: int) -> float:
    request = {"prompt": prompt, "temperature": 0, "ignore_eos": True}
    post(url, "completion", {**request, "n_predict": 1})
    began = time.monotonic()
    post(url, "completion", {**request, "n_predict": tokens})
    return time.monotonic() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rdebate", type=Path)
    parser.add_argument("urls", nargs="+")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as repo:
        prompt, tokens, seconds = fused(str(arguments.rdebate.resolve()), arguments.urls, Path(repo))
    each = [alone(url, prompt, tokens) for url in arguments.urls]
    parts = " + ".join(f"{1000 * own / tokens:.0f}" for own in each)
    print(f"{tokens} tokens: {1000 * seconds / tokens:.0f} ms each, and {parts} ms alone")
    print(f"{seconds / sum(each):.2f} times the members' sum")


if __name__ == "__main__":
    main()
