"""Pipes the streams of real agent frameworks into `tutur serve`, and reads a simulated Telegram chat.

usage: check.py TUTUR HOME, where HOME is a Python environment with the frameworks, and holds their node_modules too.
"""

import json
import re
import subprocess
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from model import DELETION, FAILURE, FILTERED, RESEARCH, TOO_LONG, WEATHER, answer, scripted_model
from scene import PATIENCE_SECONDS, Scene, new_scene, run_script, sent_messages, wait_for

HERE = Path(__file__).resolve().parent
RECIPES = HERE.parents[1] / "docs/frameworks.md"

AG_UI = """
curl -sN "$AGENT/ag-ui" --json @run.json | curl -s -X POST -T - "$REPLIES&format=ag-ui"
"""
AI_SDK_FROM_PYTHON = """
curl -sN "$AGENT/ai-sdk" --json @chat.json | curl -s -X POST -T - "$REPLIES&format=ai-sdk"
"""
OPENAI_AGENTS = """
python with_openai_agents.py "$QUESTION" | curl -s -X POST -T - "$REPLIES&format=openai-responses"
"""
AI_SDK = 'node with-ai-sdk.mjs "$QUESTION"'

# Nothing listens to the account, so a question is sent as text.
CHOICES = "1. Approve 2. Refuse"
# The receipt's status and the chat's messages, for each question. Spaces are left out of the comparison.
EXPECTED = {
    WEATHER: ("delivered", ["Let me check the weather.", "It is 18°C in Paris. 🌤"]),
    FAILURE: ("interrupted", ["Let me check the weather.", "(cut short)"]),
    DELETION: (
        "delivered",
        ["I will delete order 42.", 'The agent is waiting for approval. delete_order({"number":42})' + CHOICES],
    ),
    RESEARCH: ("delivered", ["Let me ask.", "It is 18°C in Paris. 🌤"]),
    TOO_LONG: ("delivered", ["It is"]),
    FILTERED: ("interrupted", ["It is", "(cut short)"]),
}
COMMON = [WEATHER, FAILURE, DELETION]


def without_spaces(texts: list[str]) -> list[str]:
    return ["".join(text.split()) for text in texts]


@dataclass
class Pipes:
    scene: Scene
    turns: int = 0

    def ask(self, name: str, pipe: str, question: str) -> None:
        self.turns += 1
        message = {"id": "m1", "role": "user"}
        run = {"threadId": f"t{self.turns}", "runId": "r1", "messages": [{**message, "content": question}]}
        (self.scene.folder / "run.json").write_text(
            json.dumps({**run, "state": {}, "tools": [], "context": [], "forwardedProps": {}})
        )
        parts = [{"type": "text", "text": question}]
        (self.scene.folder / "chat.json").write_text(
            json.dumps({"id": "c1", "trigger": "submit-message", "messages": [{**message, "parts": parts}]})
        )
        chat = self.scene.folder / "simulator.log"
        earlier = len(sent_messages(chat.read_text()))
        ran = subprocess.run(
            ["bash", "-c", pipe],
            cwd=self.scene.folder,
            env={**self.scene.environment, "QUESTION": question},
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
            check=False,
        )
        status, wanted = EXPECTED[question]
        receipt = json.loads(ran.stdout or "{}")
        count = earlier + len(receipt.get("messages", []))
        shown = sent_messages(wait_for(chat, lambda log: len(sent_messages(log)) >= count))[earlier:]
        is_told = (receipt.get("reason") == "token_limit") == (question == TOO_LONG)
        if receipt.get("status") != status or not is_told or without_spaces(shown) != without_spaces(wanted):
            raise AssertionError(f"{name}, {question!r}: wanted {status} {wanted}, got {receipt} {shown}\n{ran.stderr}")
        print(f"{name}: {question} {status} in {len(shown)} messages")


def check_recipes() -> None:
    """Each recipe in the docs is part of what runs here."""

    def lines(text: str) -> str:
        return "\n".join(line.strip() for line in text.strip().splitlines())

    scripts = [lines(path.read_text()) for path in [*HERE.glob("*.py"), *HERE.glob("*.mjs")]]
    recipes = re.findall(r"^```(?:python|js|sh)\n(.*?)^```", RECIPES.read_text(), re.DOTALL | re.MULTILINE)
    missing = [recipe for recipe in recipes if not any(lines(recipe) in script for script in scripts)]
    if missing or not recipes:
        raise AssertionError(f"{RECIPES.name} has no recipes, or these that are not run: {missing}")


def main(tutur: str, home: Path) -> None:
    check_recipes()
    with ExitStack() as stack:
        scene = stack.enter_context(new_scene(tutur, home, stack.enter_context(scripted_model(answer))))
        folder, environment, pipes = scene.folder, scene.environment, Pipes(scene)

        command = [tutur, "simulate", "--listen", "127.0.0.1:0"]
        simulator = stack.enter_context(scene.server("simulator", r"echo '(\{.*\})'[^$]*--to '(.*)'", *command))
        config = {"channels": json.loads(simulator.ready[1])["channels"]}
        config["channels"]["telegram"]["streamMode"] = "off"
        (folder / "tutur.json").write_text(json.dumps({**config, "gateway": {"stateDir": "state"}}))
        command = [tutur, "serve", "--config", "tutur.json", "--listen", "127.0.0.1:0"]
        gateway = stack.enter_context(scene.server("gateway", r"listening on (\S+)\n", *command))
        environment["REPLIES"] = f"{gateway.ready[1]}/v1/replies?channel=telegram&to={simulator.ready[2]}"

        with scene.agent("with_pydantic_ai"):
            for question in COMMON:
                pipes.ask("pydantic-ai as ag-ui", AG_UI, question)
            for question in [*COMMON, TOO_LONG, FILTERED]:
                pipes.ask("pydantic-ai as ai-sdk", AI_SDK_FROM_PYTHON, question)
        with scene.agent("with_langgraph"):
            for question in EXPECTED:
                pipes.ask("LangGraph", AG_UI, question)
        # Its approvals are not in its stream.
        for question in [WEATHER, FAILURE]:
            pipes.ask("openai-agents", OPENAI_AGENTS, question)
        for question in [*COMMON, TOO_LONG, FILTERED]:
            pipes.ask("AI SDK", AI_SDK, question)


if __name__ == "__main__":
    run_script(main, __doc__)
