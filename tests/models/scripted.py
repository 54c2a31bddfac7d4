"""A model server on loopback that follows a script, in OpenAI's or Anthropic's dialect."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-decoy-0123456789"


def run(command):
    return [("run", {"command": command})]


def finish(answer="done", **more):
    return [("finish", {"answer": answer, **more})]


class Cut(list):
    """Calls in a reply that ran out of tokens."""


class Scripted(ThreadingHTTPServer):
    """A step is calls (list), text (str), a status (int), a delay (float) or a body (bytes)."""

    def __init__(self, maker):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.maker, self.script, self.requests = maker, [], []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()

    def told(self, request=-1):
        """The results of tools in that request."""
        messages = self.requests[request]["messages"]
        blocks = [b for m in messages if isinstance(m["content"], list) for b in m["content"]]
        results = (each for each in blocks + messages if {"tool_call_id", "tool_use_id"} & {*each})
        return [each["content"] for each in results]

    def task(self, request=-1):
        return next(m["content"] for m in self.requests[request]["messages"] if m["role"] == "user")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        step = server.script.pop(0) if _is_paired(server.requests[-1]["messages"]) else 400
        if isinstance(step, float):
            return time.sleep(step)
        if isinstance(step, int):
            body = {"error": {"type": "error", "message": f"scripted, for {KEY}"}}
        elif not isinstance(step, bytes):
            body = (_openai if server.maker == "openai" else _anthropic)(step, len(server.requests))
        data = step if isinstance(step, bytes) else json.dumps(body).encode()
        self.send_response(step if isinstance(step, int) else 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        return self.wfile.write(data)

    def log_message(self, *_):
        pass


def _is_paired(messages):
    """The real servers refuse a call without its result, and a result without its call."""
    blocks = [b for m in messages if isinstance(m["content"], list) for b in m["content"]]
    calls = [each["id"] for m in messages for each in m.get("tool_calls", ())]
    calls += [block["id"] for block in blocks if block["type"] == "tool_use"]
    results = [each.get("tool_call_id") or each.get("tool_use_id") for each in blocks + messages]
    return calls == list(filter(None, results))


def _openai(step, turn):
    calls = [
        {
            "id": f"c{turn}-{n}",
            "type": "function",
            "function": {"name": name, "arguments": a if isinstance(a, str) else json.dumps(a)},
        }
        for n, (name, a) in enumerate([] if isinstance(step, str) else step)
    ]
    message = {"role": "assistant", "content": None if calls else step, "tool_calls": calls}
    reason = "length" if isinstance(step, Cut) else "stop"
    return {"choices": [{"index": 0, "message": message, "finish_reason": reason}]}


def _anthropic(step, turn):
    content = [{"type": "text", "text": step}]
    if not isinstance(step, str):
        content = [
            {"type": "tool_use", "id": f"c{turn}-{n}", "name": name, "input": arguments}
            for n, (name, arguments) in enumerate(step)
        ]
    reason = "max_tokens" if isinstance(step, Cut) else "end_turn"
    return {"type": "message", "role": "assistant", "content": content, "stop_reason": reason}
