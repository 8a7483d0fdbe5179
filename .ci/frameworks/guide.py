"""Follows the steps of docs/agents.md, with free ports in place of those that it names.

usage: guide.py TUTUR HOME, where HOME is as for check.py.
"""

import re
import socket
from contextlib import ExitStack
from pathlib import Path

from scene import Chat, code_blocks, new_scene, run_script

GUIDE = Path(__file__).resolve().parents[2] / "docs/agents.md"
RAN = "The order is being deleted."


def with_free_ports(text: str) -> str:
    with ExitStack() as stack:
        for port in ["8000", "8787", "8789"]:
            free = stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
            text = re.sub(rf"\b{port}\b", str(free), text)
    return text


def main(tutur: str, home: Path) -> None:
    blocks = [block.text for block in code_blocks(with_free_ports(GUIDE.read_text()))]
    program, serve_agent, simulate, config, serve, transcript = blocks
    with ExitStack() as stack:
        # The guide's agent calls no model.
        scene = stack.enter_context(new_scene(tutur, home, "http://127.0.0.1:0"))
        # So `pip install` passes only if what it names is installed.
        scene.environment["PIP_NO_INDEX"] = "1"
        (scene.folder / "agent.py").write_text(program)
        (scene.folder / "tutur.json5").write_text(config)
        agent = stack.enter_context(scene.server("agent", "running on", "bash", "-ec", serve_agent))
        chat = Chat(stack.enter_context(scene.server("simulator", "is listening", "bash", "-ec", simulate)))
        stack.enter_context(scene.server("gateway", "listening on", "bash", "-ec", serve))
        for line in transcript.splitlines():
            if "│" in line:
                chat.sees(line.strip())
            elif RAN in agent.log.read_text():
                raise AssertionError(f"the tool ran before {line!r}")
            else:
                chat.write(line)
        if agent.log.read_text().count(RAN) != 1:
            raise AssertionError("the tool did not run once")
    print(f"{GUIDE.name}: its steps lead to an approved call")


if __name__ == "__main__":
    run_script(main, __doc__)
