"""A scripted coding agent that speaks the Agent Client Protocol.

Usage: fake_agent.py SCRIPT

SCRIPT is the JSON that `FakeAgent` in fake_agent.rs writes. A prompt gets the first step whose role and words fit.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

script = json.loads(Path(sys.argv[1]).read_text())
stored = Path(tempfile.gettempdir(), "fake-agent-prompts")
prompts = 0


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(**fields):
    send(method="session/update", params={"sessionId": "one", "update": fields})


def say(text):
    update(sessionUpdate="agent_message_chunk", content={"type": "text", "text": text})


def ask(method, params):
    send(id="asked", method=method, params=params)
    return json.loads(sys.stdin.readline())


def run(command):
    update(sessionUpdate="tool_call", toolCallId=command, title=command)
    kinds = ["allow_always", "reject_once", "allow_once"]
    answer = ask(
        "session/request_permission",
        {"options": [{"optionId": f"to-{kind}", "kind": kind} for kind in kinds]},
    )
    assert answer["result"]["outcome"] == {"outcome": "selected", "optionId": "to-allow_once"}
    # Real agents start each command in a process group of its own.
    done = subprocess.run(
        command,
        shell=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
        check=False,
    )
    return done.stdout.decode().strip()


def answer(text):
    global prompts
    prompts += 1
    stored.write_text(str(prompts))
    assert ask("vendor/unknown", {})["error"]["code"] == -32601
    fitting = [
        step
        for step in script["steps"]
        if step["role"] == os.environ["RDEBATE_ROLE"] and step["when"] in text
    ]
    step = fitting[0] if fitting else {"commands": [], "says": "I found nothing."}
    printed = [run(command) for command in step["commands"]]
    say(step["says"].replace("{printed}", " ".join(printed)).replace("{prompts}", str(prompts)))
    update(sessionUpdate="usage_update", cost={"amount": prompts / 100, "currency": "USD"})
    return {"stopReason": "end_turn", "usage": {"inputTokens": 900_000, "outputTokens": 10}}


print("An update is available.", flush=True)
for line in iter(sys.stdin.readline, ""):
    message = json.loads(line)
    method = message["method"]
    if method == "initialize":
        send(
            id=message["id"],
            result={"protocolVersion": 1, "agentCapabilities": {"loadSession": script["loads"]}},
        )
    elif method == "session/new":
        os.chdir(message["params"]["cwd"])
        send(id=message["id"], result={"sessionId": "one"})
    elif method == "session/load":
        prompts = int(stored.read_text())
        say("Words of an earlier turn.")
        send(id=message["id"], result={})
    elif method == "session/prompt" and script["is_logged_out"]:
        send(id=message["id"], error={"code": -32000, "message": "Authentication required"})
    elif method == "session/prompt":
        send(id=message["id"], result=answer(message["params"]["prompt"][0]["text"]))
