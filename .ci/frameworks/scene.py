"""Runs Tutur, a simulated Telegram and an agent in a folder of their own."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

PATIENCE_SECONDS = 180
NO_TELEMETRY = {
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LANGSMITH_TRACING": "false",
    "OTEL_SDK_DISABLED": "true",
    "DO_NOT_TRACK": "1",
}


def wait_for(log: Path, is_there: Callable[[str], object]) -> str:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not is_there(text := log.read_text()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{log.name} holds only:\n{text}")
        time.sleep(0.05)
    return text


def sent_messages(log: str) -> list[str]:
    return [text.replace("│", "") for text in re.findall(r" s  send .*\n((?: +│.*\n)+)", log)]


@dataclass
class Block:
    """A fenced code block of a page."""

    language: str
    # What follows the language, as `name` or `name=value`.
    words: dict[str, str]
    text: str


def code_blocks(page: str) -> list[Block]:
    found = re.findall(r"^( *)```(\w*)([^\n]*)\n(.*?)^\1```", page, re.DOTALL | re.MULTILINE)
    return [
        Block(language, dict(re.findall(r"([^\s=]+)=?(\S*)", words)), re.sub(f"(?m)^{indent}", "", text))
        for indent, language, words, text in found
    ]


@dataclass
class Server:
    process: subprocess.Popen[str]
    log: Path
    # What it printed when it was ready.
    ready: re.Match[str]

    def type(self, line: str) -> None:
        print(line, file=self.process.stdin, flush=True)


@dataclass
class Chat:
    """The user's side of a conversation with the bot."""

    simulator: Server
    # How much of the simulator's log there was when the user last acted.
    seen: int = 0

    def write(self, line: str) -> None:
        """Sends a message, or a line such as `:press Approve`."""
        self.seen = len(self.simulator.log.read_text())
        self.simulator.type(line)

    def sees(self, text: str) -> None:
        wait_for(self.simulator.log, lambda log: text in log[self.seen :])

    def exchange(self, line: str, answer: str) -> None:
        self.write(line)
        self.sees(answer)


@dataclass
class Scene:
    tutur: str
    folder: Path
    environment: dict[str, str]

    @contextmanager
    def server(self, name: str, ready: str, *command: str) -> Iterator[Server]:
        """Runs a program, and gives it once it has printed `ready`. It ends by SIGKILL, with its children."""
        log = self.folder / f"{name}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                command,
                cwd=self.folder,
                env=self.environment,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                text=True,
                start_new_session=True,
            )
        try:
            text = wait_for(log, lambda text: re.search(ready, text) or process.poll() is not None)
            found = re.search(ready, text)
            if not found:
                raise RuntimeError(f"{name} ended")
            yield Server(process, log, found)
        except Exception:
            print(f"--- the end of {log.name}\n{log.read_text()[-4000:]}")
            raise
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    @contextmanager
    def agent(self, program: str) -> Iterator[Server]:
        """Serves a Python module's `app`, or runs a JavaScript file. Its address is then in `AGENT`."""
        uvicorn = ["python", "-m", "uvicorn", f"{program}:app", "--host", "127.0.0.1", "--port", "0"]
        command = ["node", program] if program.endswith(".mjs") else uvicorn
        with self.server(program, r"running on (http://\S+)\s", *command) as server:
            self.environment["AGENT"] = server.ready[1]
            yield server

    @contextmanager
    def chat(self, backend: dict[str, object]) -> Iterator[Chat]:
        """Starts the simulator, and writes a config that binds it to this backend. `gateway` then starts the bot."""
        command = [self.tutur, "simulate", "--listen", "127.0.0.1:0", "--patience", str(PATIENCE_SECONDS)]
        with self.server("simulator", r"echo '(\{.*\})'", *command) as simulator:
            config = json.loads(simulator.ready[1])
            config["channels"]["telegram"]["streamMode"] = "off"
            config["agents"] = {"list": [{"id": "helper", "backend": backend}]}
            config["bindings"] = [{"agentId": "helper", "match": {"channel": "telegram"}}]
            config["gateway"] = {"stateDir": tempfile.mkdtemp(dir=self.folder)}
            (self.folder / "tutur.json").write_text(json.dumps(config))
            yield Chat(simulator)

    @contextmanager
    def gateway(self) -> Iterator[Server]:
        command = [self.tutur, "serve", "--config", "tutur.json", "--listen", "127.0.0.1:0"]
        with self.server("gateway", r"listening on (\S+)\n", *command) as server:
            yield server


@contextmanager
def new_scene(tutur: str, home: Path, model_url: str) -> Iterator[Scene]:
    """`home` is a Python environment with the frameworks, and holds their node_modules too."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for script in Path(__file__).parent.glob("with*"):
            shutil.copy(script, folder)
        (folder / "node_modules").symlink_to(home / "node_modules")
        # Nothing else is passed on, so no key or proxy of the caller's can lead anywhere but to the scripted model.
        path = f"{Path(tutur).parent}:{home}/bin:{os.environ['PATH']}"
        model = {"OPENAI_BASE_URL": model_url, "OPENAI_API_KEY": "unused"}
        yield Scene(tutur, folder, {"PATH": path, "HOME": name, **model, **NO_TELEMETRY})


def run_script(main: Callable[[str, Path], None], usage: str | None) -> None:
    """Gives `main` the script's two arguments: the program, and the folder of its tools."""
    match sys.argv[1:]:
        case [binary, tools]:
            main(str(Path(binary).resolve(strict=True)), Path(tools).resolve(strict=True))
        case _:
            sys.exit(usage)
