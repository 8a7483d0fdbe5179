"""Follows guides as a reader would, each in an empty home folder.

usage: follow.py TUTUR PAGE...

The words after a code block's language say what the reader does with it. A block that has none is an error.

  file=NAME           Save it under this name.
  terminal=N          For `sh`, run it in this terminal; no command may fail. For `text`, this terminal must print these
                      lines in this order, with any others between them. `…` stands for any text.
  keeps-running       Do not wait for the commands to end.
  copied-from=N       Run the lines that this terminal printed and that match the block's.
  chat=N              Type the lines that have no bar into this terminal, which must print the others.
  ctrl-c=N,M          First press Ctrl-C in these terminals.
  needs-an-account    Do not run it, since it would call a real platform.
"""

import os
import re
import signal
import socket
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from scene import Block, Scene, Server, code_blocks, wait_for

WORDS = {"file", "terminal", "keeps-running", "copied-from", "chat", "ctrl-c", "needs-an-account"}
# The pages name these ports. Were one taken, a page's requests would go to some other program.
PORTS = [8787, 8789, 8790]
ENDED, FAILED = "[the commands have ended]", "[a command has failed]"
# Ctrl-C ends a command and not the shell, as in a terminal.
SETUP = f"set -o pipefail; trap : INT; trap 'echo \"{FAILED}\"' ERR"


class Terminal:
    def __init__(self, shell: Server) -> None:
        self.shell = shell
        # How much of the output was there before the last input, and how much of it has been looked at.
        self.start = self.seen = 0

    def type(self, text: str) -> None:
        self.start = self.seen = len(self.shell.log.read_text())
        self.shell.type(text)

    def run(self, commands: str) -> None:
        # The shell reads a group whole, so a command that reads its input gets only what is typed later.
        self.type(f"{{\n{commands}\n}}; echo; echo '{ENDED}'")

    def has_ended(self, log: str) -> bool:
        return ENDED in log[self.start :]

    def is_busy(self) -> bool:
        return not self.has_ended(self.shell.log.read_text())

    def finish(self) -> None:
        if FAILED in wait_for(self.shell.log, self.has_ended)[self.start :]:
            raise AssertionError("a command failed")

    def press_ctrl_c(self) -> None:
        if not self.is_busy():
            raise AssertionError("nothing was still running")
        os.killpg(self.shell.process.pid, signal.SIGINT)
        wait_for(self.shell.log, self.has_ended)

    def shows(self, line: str) -> str:
        """Waits for a line that matches this one, and gives it."""
        text = ".*".join(re.escape(part) for part in line.strip().split("…"))
        pattern = re.compile(rf"^ *({text}) *\n", re.MULTILINE)
        log = wait_for(self.shell.log, lambda log: pattern.search(log, self.seen) or self.has_ended(log))
        found = pattern.search(log, self.seen)
        if not found:
            raise AssertionError(f"the commands ended without printing {line!r}")
        self.seen = found.end()
        return found[1]


class Reader:
    def __init__(self, scene: Scene, stack: ExitStack) -> None:
        self.scene, self.stack = scene, stack
        self.terminals: dict[str, Terminal] = {}

    def terminal(self, number: str) -> Terminal:
        if number not in self.terminals:
            shell = self.stack.enter_context(self.scene.server(f"terminal-{number}", "", "bash"))
            shell.type(SETUP)
            self.terminals[number] = Terminal(shell)
        return self.terminals[number]

    def follow(self, block: Block) -> None:
        words, lines = block.words, [line for line in block.text.splitlines() if line.strip() not in ("", "…")]
        if unknown := words.keys() - WORDS:
            raise ValueError(f"unknown words: {unknown}")
        for number in re.findall(r"\d+", words.get("ctrl-c", "")):
            self.terminals[number].press_ctrl_c()
        match block.language, words:
            case _, {"file": name}:
                (self.scene.folder / name).write_text(block.text)
            case "sh", {"terminal": number}:
                source = words.get("copied-from")
                terminal = self.terminal(number)
                terminal.run("\n".join(map(self.terminals[source].shows, lines)) if source else block.text)
                if "keeps-running" not in words:
                    terminal.finish()
            case "text", {"terminal": number}:
                for line in lines:
                    self.terminals[number].shows(line)
            case "text", {"chat": number}:
                terminal = self.terminals[number]
                for line in lines:
                    (terminal.shows if "│" in line else terminal.type)(line)
            case "sh", {"needs-an-account": _}:
                pass
            case _:
                raise ValueError("the block does not say what to do with it")


def follow(tutur: Path, page: Path) -> None:
    for port in PORTS:
        socket.create_server(("127.0.0.1", port)).close()
    blocks = code_blocks(page.read_text())
    if not blocks:
        raise ValueError(f"{page} has no steps")
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        home, programs = Path(name, "home"), Path(name, "bin")
        home.mkdir()
        programs.mkdir()
        (programs / "tutur").symlink_to(tutur)
        environment = {"PATH": f"{programs}:{os.environ['PATH']}", "HOME": str(home)}
        reader = Reader(Scene(str(tutur), home, environment), stack)
        for block in blocks:
            try:
                reader.follow(block)
            except Exception as error:
                raise AssertionError(f"{page} fails at this block:\n{block.text}") from error
        # So the ports are free for the next page.
        for terminal in reader.terminals.values():
            if terminal.is_busy():
                terminal.press_ctrl_c()
    print(f"{page}: all {len(blocks)} blocks hold")


if __name__ == "__main__":
    # A job in the background starts with Ctrl-C ignored, and its children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    match sys.argv[1:]:
        case [binary, *pages] if pages:
            for path in pages:
                follow(Path(binary).resolve(strict=True), Path(path))
        case _:
            sys.exit(__doc__)
