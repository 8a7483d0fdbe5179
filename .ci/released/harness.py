"""Runs the program in a folder of its own, against a stand-in for platforms and models."""

import json
import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, TypeVar

import streams

Json = Any
# What was tried, and what came of it.
Results = Iterator[tuple[str, Json]]
T = TypeVar("T")
PATIENCE_SECONDS = 30


class Broken(Exception):
    """The program did something after which the probes cannot go on."""


def wait_for(what: str, probe: Callable[[], T | None]) -> T:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := probe()):
        if time.monotonic() > deadline:
            raise Broken(f"waited in vain for {what}")
        time.sleep(0.02)
    return found


def masked(value: Json, *names: str) -> Json:
    """Leaves only the type of the named fields, which are random or are sentences for people."""
    if isinstance(value, list):
        return [masked(item, *names) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        name: f"<{type(item).__name__}>" if name in names and isinstance(item, str | int) else masked(item, *names)
        for name, item in value.items()
    }


@dataclass
class Request:
    path: str
    headers: dict[str, str]
    body: str


class StandIn(ThreadingHTTPServer):
    """Is a model under /model/FORMAT and WhatsApp under /whatsapp. Anything else gets a 401."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[Request] = []

    def answer(self, request: Request) -> tuple[int, str]:
        self.requests.append(request)
        if request.path.startswith("/model/"):
            return 200, streams.ANSWERS[request.path.removeprefix("/model/")]
        if not request.path.startswith("/whatsapp/"):
            return 401, "{}"
        if "undeliverable" in request.body:
            return 400, json.dumps({"error": {"code": 131026, "message": "Message undeliverable"}})
        if "unavailable" in request.body:
            return 503, json.dumps({"error": {"code": 131016, "message": "Service unavailable"}})
        return 200, json.dumps({"id": "1", "verified_name": "Bot", "success": True, "messages": [{"id": "wamid.1"}]})

    def saw(self, text: str) -> bool:
        return any(text in repr(request) for request in self.requests)


class Handler(BaseHTTPRequestHandler):
    server: StandIn

    def serve(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        headers = {name.lower(): value for name, value in self.headers.items()}
        status, answer = self.server.answer(Request(self.path, headers, body))
        self.send_response(status)
        self.send_header("Content-Length", str(len(answer.encode())))
        self.end_headers()
        self.wfile.write(answer.encode())

    do_GET = do_POST = do_PUT = serve

    def log_message(self, format: str, *args: object) -> None:
        pass


@dataclass
class Running:
    process: subprocess.Popen[str]
    output: Path

    def prints(self, pattern: str) -> str:
        """Waits for the pattern, and gives its group."""

        def search() -> re.Match[str] | None:
            has_ended = self.process.poll() is not None
            found = re.search(pattern, self.output.read_text())
            if has_ended and not found:
                raise Broken(f"{self.process.args!r} ended: {self.output.read_text()}")
            return found

        return wait_for(f"{self.process.args!r} to print {pattern}", search)[1]


class Program:
    def __init__(self, binary: Path, folder: Path, stand_in: StandIn) -> None:
        self.binary, self.folder, self.stand_in = binary, folder, stand_in
        # All that was given to it, by which a recording proves that it left nothing out.
        self.commands: list[Sequence[str]] = []
        self.configs: list[Json] = []
        self.routes: list[str] = []

    def environment(self, variables: Mapping[str, str] | None) -> dict[str, str]:
        # Should `apiRoot` ever be ignored, the call ends at the stand-in and not at a real platform.
        return {"HOME": str(self.folder), "ALL_PROXY": self.stand_in.url, **(variables or {})}

    def write(self, name: str, text: str) -> Path:
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def config(self, config: Json, name: str = "config.json") -> str:
        self.configs.append(config)
        self.write(name, json.dumps(config))
        return name

    def run(
        self, line: str, stdin: str = "", variables: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[str]:
        self.commands.append(line.split())
        return subprocess.run(
            [self.binary, *line.split()],
            check=False,
            input=stdin,
            cwd=self.folder,
            env=self.environment(variables),
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )

    def outcome(
        self, line: str, stdin: str = "", variables: Mapping[str, str] | None = None, read: Callable[[str], Json] = bool
    ) -> Json:
        """The exit status, and what `read` makes of the output. Wrong usage has no output, but a complaint."""
        ran = self.run(line, stdin, variables)
        if ran.returncode == 2:
            return {"exit": 2, "complaint": ran.stderr.strip()}
        return {"exit": ran.returncode, "output": read(ran.stdout)}

    @contextmanager
    def start(self, line: str, variables: Mapping[str, str] | None = None) -> Iterator[Running]:
        self.commands.append(line.split())
        with (
            tempfile.NamedTemporaryFile(dir=self.folder) as output,
            subprocess.Popen(
                [self.binary, *line.split()],
                cwd=self.folder,
                env=self.environment(variables),
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                text=True,
            ) as process,
        ):
            try:
                yield Running(process, Path(output.name))
            finally:
                process.kill()


@contextmanager
def fresh_program(binary: Path) -> Iterator[Program]:
    with tempfile.TemporaryDirectory() as folder, StandIn() as stand_in:
        threading.Thread(target=stand_in.serve_forever, args=(0.05,)).start()
        try:
            yield Program(binary, Path(folder), stand_in)
        finally:
            stand_in.shutdown()
