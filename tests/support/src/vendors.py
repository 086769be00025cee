"""Answers coding agents as Anthropic, OpenAI and Google would, with scripted replies, while a command runs.

Usage: vendors.py PORT REPLIES LOG COMMAND...

REPLIES is the JSON that `Reply` in agents.rs writes. LOG gets the body of each request that the script answers.
"""

from __future__ import annotations

import gzip
import json
import re
import subprocess
import sys
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Dict

Json = Dict[str, Any]

TOKENS_IN, TOKENS_OUT = 1000, 50
LAST_WORDS: Json = {"text": "Done."}
# Gemini CLI takes this for the choice of a model, and the others for a title.
ASIDE: Json = {"text": json.dumps({"title": "Work", "complexity_reasoning": "", "complexity_score": 80})}


def fresh_id(kind: str) -> str:
    return f"{kind}_{uuid.uuid4().hex}"


def claude_events(reply: Json, model: str) -> list[Json]:
    if "tool" in reply:
        block = {"type": "tool_use", "id": fresh_id("toolu"), "name": reply["tool"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply["input"])}
    else:
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": reply["text"]}
    usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT}
    message = {"id": fresh_id("msg"), "type": "message", "role": "assistant", "model": model, "content": []}
    stop_reason = "tool_use" if "tool" in reply else "end_turn"
    return [
        {"type": "message_start", "message": {**message, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def codex_events(reply: Json, model: str) -> list[Json]:
    item: Json = {"id": fresh_id("item")}
    streamed: list[Json] = []
    if "tool" in reply:
        item.update(
            type="custom_tool_call", call_id=fresh_id("call"), name=reply["tool"], input=reply["input"]
        )
    else:
        item.update(type="message", role="assistant", content=[])
        streamed = [
            {"type": "response.output_item.added", "item": dict(item)},
            {"type": "response.output_text.delta", "item_id": item["id"], "delta": reply["text"]},
        ]
        item["content"] = [{"type": "output_text", "text": reply["text"]}]
    response = {"id": fresh_id("resp"), "model": model}
    usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT, "total_tokens": TOKENS_IN + TOKENS_OUT}
    return [
        {"type": "response.created", "response": response},
        *streamed,
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {**response, "usage": usage}},
    ]


def gemini_events(reply: Json, model: str) -> list[Json]:
    part: Json
    if "tool" in reply:
        part = {"functionCall": {"name": reply["tool"], "args": reply["input"]}}
    else:
        part = {"text": reply["text"]}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": TOKENS_IN, "candidatesTokenCount": TOKENS_OUT}
    return [{"candidates": [candidate], "usageMetadata": usage}]


# By the end of the path: the agent, its stream of events, and the mark of a request in its main conversation.
ROUTES = {
    "/v1/messages": ("claude", claude_events, r'"input_schema"'),
    "/v1/responses": ("codex", codex_events, r"\A(?![\s\S]*\"json_schema\")"),
    ":streamGenerateContent": ("gemini", gemini_events, r'"functionDeclarations"'),
}


class Vendors(ThreadingHTTPServer):
    def __init__(self, port: int, replies: list[Json], log: Path) -> None:
        super().__init__(("127.0.0.1", port), Exchange)
        self.replies = replies
        self.log = log
        self.lock = threading.Lock()

    def next_reply(self, agent: str, body: str) -> Json:
        with self.lock:
            with self.log.open("a") as log:
                log.write(json.dumps({"agent": agent, "body": body}) + "\n")
            for reply in self.replies:
                if reply["agent"] == agent and all(words in body for words in reply["after"]):
                    self.replies.remove(reply)
                    return reply
        return LAST_WORDS


class Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: Vendors

    def do_GET(self) -> None:
        # Codex asks for a WebSocket, and this status makes it use HTTP without retrying.
        self.answer(426 if "upgrade" in self.headers else 404, "{}")

    def do_POST(self) -> None:
        body = self.body()
        path = self.path.split("?")[0]
        if path.endswith(":generateContent"):
            self.answer(200, json.dumps(gemini_events(ASIDE, "")[0]))
            return
        route = next((route for end, route in ROUTES.items() if path.endswith(end)), None)
        if route is None:
            self.answer(404, "{}")
            return
        agent, events_of, main_mark = route
        reply = self.server.next_reply(agent, body) if re.search(main_mark, body) else ASIDE
        time.sleep(reply.get("seconds", 0))
        stream = ""
        for event in events_of(reply, json.loads(body).get("model", "")):
            if "type" in event:
                stream += f"event: {event['type']}\n"
            stream += f"data: {json.dumps(event)}\n\n"
        self.answer(200, stream, "text/event-stream")

    def body(self) -> str:
        data = self.rfile.read(int(self.headers.get("content-length", 0)))
        while self.headers.get("transfer-encoding") == "chunked":
            size = int(self.rfile.readline(), 16)
            data += self.rfile.read(size)
            self.rfile.readline()
            if size == 0:
                break
        return (gzip.decompress(data) if self.headers.get("content-encoding") == "gzip" else data).decode()

    def answer(self, status: int, text: str, media_type: str = "application/json") -> None:
        data = text.encode()
        self.send_response_only(status)
        self.send_header("content-type", media_type)
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *args: Any) -> None:
        """Standard error belongs to the command."""


if __name__ == "__main__":
    port, replies, log, *command = sys.argv[1:]
    vendors = Vendors(int(port), json.loads(Path(replies).read_text()), Path(log))
    threading.Thread(target=vendors.serve_forever, daemon=True).start()
    sys.exit(subprocess.run(command, check=False).returncode)
