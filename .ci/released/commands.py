"""The commands that need no gateway, their flags, and the environment's variables."""

import json
import re
from functools import partial
from http.client import HTTPConnection

import streams
from harness import Json, Program, Results, masked, wait_for

CHATS = {
    "telegram": "-100123",
    "discord": "123",
    "slack": "C0123",
    "whatsapp": "15550100",
    "signal": "+15550100",
    "matrix": "!room:localhost",
}
# The first of each is the platform's address.
VARIABLES = {
    "telegram": ["TELEGRAM_API_ROOT", "TELEGRAM_BOT_TOKEN"],
    "discord": ["DISCORD_API_ROOT", "DISCORD_BOT_TOKEN"],
    "slack": ["SLACK_API_ROOT", "SLACK_BOT_TOKEN"],
    "whatsapp": ["WHATSAPP_API_ROOT", "WHATSAPP_ACCESS_TOKEN", "WHATSAPP_PHONE_NUMBER_ID"],
    "signal": ["SIGNAL_HTTP_URL", "SIGNAL_ACCOUNT"],
    "matrix": ["MATRIX_HOMESERVER", "MATRIX_ACCESS_TOKEN"],
}
PROSE = "One is here. Two is here.\nThree is here.\n\nFour is here."


def receipt(output: str) -> Json:
    return masked(json.loads(output.splitlines()[-1]), "id", "error")


def helps(tutur: Program, command: str = "") -> dict[str, str]:
    """The help of a command and of all below it."""
    text = tutur.run(f"{command} --help").stdout
    found = {command: text}
    listed = re.search(r"^Commands:\n((?:.+\n)+)", text, re.MULTILINE)
    for name in re.findall(r"^  (?!help)(\S+)", listed[1] if listed else "", re.MULTILINE):
        found |= helps(tutur, f"{command} {name}".strip())
    return found


def arguments(help: str) -> dict[str, str]:
    """Each flag or positional argument, with what its help says."""
    parts = re.split(r"^ {2,6}(-\w, --[\w-]+|--[\w-]+|[<\[][A-Z]+[>\]])", help, flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2]))


def basics(tutur: Program) -> Results:
    for command, help in helps(tutur).items():
        defaults = {name: re.search(r"\[default:\s+(\S+)\]", text) for name, text in arguments(help).items()}
        yield f"defaults of `{command}`", {name: found[1] for name, found in defaults.items() if found}
    for line in ["-h", "--help", "help", "help send", "send -h", "config help check", "outbox help list"]:
        yield line, tutur.outcome(line)
    for line in ["-V", "--version"]:
        yield line, tutur.outcome(line, read=lambda output: re.sub(r"\d\S*", "N", output))
    for line in ["-v send", "send -vvv", "--verbose send --verbose"]:
        yield line, tutur.outcome(line, "One.", read=str)
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"]:
        yield f"completions {shell}", tutur.outcome(f"completions {shell}")
    yield "wrong usage", tutur.run("send --no-such-flag").returncode
    for level in ["debug", "info,tutur_channels=debug", "tutur=loud"]:
        yield f"TUTUR_LOG={level}", tutur.run("send", "One.", {"TUTUR_LOG": level}).returncode


def split(tutur: Program) -> Results:
    tutur.write("reply.md", PROSE)
    for boundary in ["paragraph", "newline", "sentence"]:
        line = f"split --json --min 5 --max 100 --delta 4 --break {boundary}"
        yield line, tutur.outcome(line, PROSE, read=json.loads)
    for line in ["split --json reply.md", "split --json --max 30 -"]:
        yield line, tutur.outcome(line, PROSE, read=json.loads)
    yield "split", tutur.outcome("split", PROSE, read=lambda output: PROSE in output)
    yield "split --jsonl", tutur.outcome("split --jsonl", streams.lines({"text": "One.", "own": 1}), read=json.loads)


def demo(tutur: Program) -> Results:
    tutur.write("reply.md", "Four left.")
    for flags in [
        *(f"--channel {channel}" for channel in CHATS),
        *(f"--path {path}" for path in ["preview", "blocks", "final"]),
        *(f"--speed {speed}" for speed in [1, 1000]),
    ]:
        line = f"demo reply.md {flags}"
        yield line, tutur.outcome(line, read=lambda output: "Four left." in output)
    for format, stream in streams.ANSWERS.items():
        line = f"demo - --format {format}"
        yield line, tutur.outcome(line, stream, read=lambda output: "Four left." in output)
    for sample in ["tour", "code", "languages", "agent"]:
        yield f"demo --sample {sample}", tutur.outcome(f"demo --sample {sample} --path final")


def playground(tutur: Program) -> Results:
    with tutur.start("playground --listen 127.0.0.1:0") as running:
        connection = HTTPConnection(running.prints(r"http://(127\S+)/"))
        connection.request("GET", "/")
        yield "playground --listen", connection.getresponse().status


def formats(tutur: Program) -> Results:
    config = tutur.config({"agents": {"defaults": {"reasoning": "on", "interimText": "drop"}}})
    tutur.write("media/pear.txt", "pear")

    # `--json` keeps the chat off standard output, so that comes from a run without it.
    def read(chat: str, output: str) -> Json:
        return {"chat": chat.splitlines(), "receipt": receipt(output), "quotes error": "Out of tea" in chat + output}

    for format, answer in streams.ANSWERS.items():
        for name, stream in {"answer": answer, **streams.OTHERS[format]}.items():
            line = f"send --config {config} --format {format}"
            chat = tutur.run(line, stream).stdout
            yield f"{format}: {name}", tutur.outcome(f"{line} --json", stream, read=partial(read, chat))


def simulate(tutur: Program) -> Results:
    tutur.write("reply.md", "Four left.")
    for channel in CHATS:
        with tutur.start(f"simulate --channel {channel} --listen 127.0.0.1:0") as simulator:
            config = tutur.config(json.loads(simulator.prints(r"'(\{.*\})'")))
            chat = simulator.prints(r"--to '(.*)'")
            line = f"send reply.md --config {config} --channel {channel} --to {chat} --json"
            yield f"send to the simulated {channel}", tutur.outcome(line, read=receipt)


def variables(tutur: Program) -> Results:
    for channel, (address, *names) in VARIABLES.items():
        values = {name: f"1:{name}" for name in names}
        tutur.stand_in.requests.clear()
        line = f"send --channel {channel} --to {CHATS[channel]} --json"
        outcome = tutur.outcome(line, "One.", {address: f"{tutur.stand_in.url}/{address}", **values}, receipt)
        yield channel, {**outcome, "platform saw": {name: tutur.stand_in.saw(name) for name in [address, *names]}}
    # Only a bot uses this token, and a bot needs a file. So its one effect is that a malformed one is refused.
    for token in ["xapp-1", "two words"]:
        ran = tutur.run("config check", variables={"SLACK_BOT_TOKEN": "xoxb-1", "SLACK_APP_TOKEN": token})
        yield f"SLACK_APP_TOKEN={token}", ran.returncode


def targets(tutur: Program) -> Results:
    root = tutur.stand_in.url
    channels = {
        "telegram": {"apiRoot": root, "botToken": "1:first", "accounts": {"alerts": {"botToken": "2:second"}}},
        "signal": {"httpUrl": root},
        "slack": {"apiRoot": root, "botToken": "xoxb-1", "streamMode": "partial", "nativeStreaming": True},
    }
    config = tutur.config({"channels": channels, "agents": {"list": [{"id": "quiet", "silentToken": "Hush"}]}})
    yield "send --agent", tutur.outcome(f"send --config {config} --agent quiet --json", "Hush", read=receipt)
    for flags, values in {
        "telegram --to -100123 --account alerts --thread 7001 --reply-to 7002": ["-100123", "second", "7001", "7002"],
        "signal --to +15550100 --reply-to 7003 --sender +15550101": ["7003", "15550101"],
    }.items():
        outcome = tutur.outcome(f"send --config {config} --channel {flags} --json", "One.", read=receipt)
        yield f"send --channel {flags}", {**outcome, "platform saw": {it: tutur.stand_in.saw(it) for it in values}}
    # Only a native stream names the team, and one starts only while the input is open.
    with tutur.start(f"send --config {config} --channel slack --to C1 --thread 1.1 --sender U1 --team T7004") as send:
        print(PROSE * 3, file=send.process.stdin, flush=True)
        wait_for("send --team to reach Slack", lambda: tutur.stand_in.saw("T7004") or send.process.poll() is not None)
        yield "send --team", {"platform saw": tutur.stand_in.saw("T7004")}
