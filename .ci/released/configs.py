"""Config files: where they are found, their keys and values at each layer, and what `tutur config` prints."""

import json
from itertools import zip_longest
from pathlib import Path

from harness import Json, Program, Results, masked

SETTINGS = Path(__file__).with_name("recorded") / "settings.jsonl"
CHANNELS = ["telegram", "discord", "slack", "whatsapp", "signal", "matrix", "terminal"]
PLACES = ["defaults", "agent", *(f"{channel} {layer}" for channel in CHANNELS for layer in ["channel", "account"])]
ROOT = "http://127.0.0.1:9"
CREDENTIALS: dict[str, dict[str, Json]] = {
    "telegram": {"botToken": "1:a", "apiRoot": ROOT},
    "discord": {"token": "a", "apiRoot": ROOT},
    "slack": {"botToken": "xoxb-1", "appToken": "xapp-1", "apiRoot": ROOT},
    "whatsapp": {"accessToken": "a", "phoneNumberId": 1, "appSecret": "s", "verifyToken": "v", "apiRoot": ROOT},
    "signal": {"httpUrl": ROOT, "account": "+15550100"},
    "matrix": {"homeserver": ROOT, "accessToken": "a"},
    "terminal": {},
}
LIMITS = ["replyBytes", "mediaBytes", "openReplies", "bufferedBytes", "idleMs", "expiryMs"]


def read_settings(tutur: Program, place: str, settings: dict[str, Json]) -> Json:
    """Writes settings in one place, and gives the values that `explain` traces to it. A refusal gives its text."""
    channel, _, layer = place.rpartition(" ")
    config, flags = {
        "defaults": ({"agents": {"defaults": settings}}, "telegram"),
        "agent": ({"agents": {"list": [{"id": "a", **settings}]}}, "telegram --agent a"),
        "channel": ({"channels": {channel: settings}}, channel),
        "account": ({"channels": {channel: {"accounts": {"a": settings}}}}, f"{channel} --account a"),
    }[layer]
    ran = tutur.run(f"config explain --json --config {tutur.config(config)} --channel {flags}")
    if ran.returncode:
        return ran.stderr
    return {key: it["value"] for key, it in json.loads(ran.stdout)["settings"].items() if it["from"] == layer}


def samples(schema: Json) -> list[Json]:
    """Every word and spelling that a setting's schema lists, and the ends of each range."""
    if "anyOf" in schema:
        return [sample for form in schema["anyOf"] for sample in samples(form)]
    if "enum" in schema:
        return list(schema["enum"])
    if "$ref" in schema:
        return []
    types = [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
    found: list[Json] = []
    if "object" in types:
        columns = {name: samples(field) for name, field in schema["properties"].items()}
        rows = range(max(map(len, columns.values())))
        found += [{name: column[row % len(column)] for name, column in columns.items()} for row in rows]
    if "integer" in types:
        found += [300, schema["minimum"], schema["maximum"]]
    if "string" in types:
        found += {None: ["word", ""], "^[0-9]+$": ["300"]}[schema.get("pattern")]
    if "array" in types:
        found += [["word", "seed:think"], []]
    return found + [None] * ("null" in types)


def record_settings(tutur: Program) -> None:
    """Tries each sample of each setting alone in each place, and keeps what the program takes."""
    definitions = json.loads(tutur.run("config schema").stdout)["$defs"]
    del definitions["variable"]
    lines = []
    for key, schema in definitions.items():
        for value in samples(schema):
            places: dict[str, list[str]] = {}
            for place in PLACES:
                if isinstance(read := read_settings(tutur, place, {key: value}), dict):
                    places.setdefault(json.dumps(read), []).append(place)
            if not places:
                raise ValueError(f"no place takes {key}: {value}")
            lines += [{"key": key, "value": value, "read": json.loads(read), "in": it} for read, it in places.items()]
    SETTINGS.write_text("".join(json.dumps(line) + "\n" for line in lines))


def lost_settings(tutur: Program) -> list[str]:
    """Tries the recorded settings, with one value of every key in each run."""
    recorded = [json.loads(line) for line in SETTINGS.read_text().splitlines()]
    lost = []
    for place in PLACES:
        by_key: dict[str, list[Json]] = {}
        for line in recorded:
            if place in line["in"]:
                by_key.setdefault(line["key"], []).append(line)
        if not by_key:
            lost.append(f"nothing is recorded for {place}")
        # This one clamps the others, so it goes alone.
        runs = [[line] for line in by_key.pop("textChunkLimit", [])]
        runs += [[line for line in row if line] for row in zip_longest(*by_key.values())]
        for run in runs:
            read = read_settings(tutur, place, {line["key"]: line["value"] for line in run})
            if isinstance(read, str):
                lost.append(f"settings: {place}: {read.strip()}")
                continue
            for line in run:
                if (now := {key: read.get(key, "<missing>") for key in line["read"]}) != line["read"]:
                    lost.append(f"settings: {place}: {line['value']!r} was read as {line['read']}, and is now {now}")
    return list(dict.fromkeys(lost))


def other_keys(tutur: Program) -> Results:
    """The keys that are in no layer. The gateway's and the bot's probes show their effects."""
    for channel, credentials in CREDENTIALS.items():
        account = {**credentials, "allowFrom": [7, "+15550100", "*"]}
        config = tutur.config({"channels": {channel: {**account, "accounts": {"other": account}}}})
        yield f"accounts of {channel}", tutur.outcome(f"config check {config}")
    gateway = {"listen": "localhost:0", "token": 7, "stateDir": "~/state", "mediaRoots": ["media"]}
    for limit in [1, "1", 2**32 - 1]:
        config = tutur.config({"$schema": "a.json", "gateway": {**gateway, "limits": dict.fromkeys(LIMITS, limit)}})
        yield f"gateway, with limits of {limit!r}", tutur.outcome(f"config check --config {config}")
    for match in [{}, {"accountId": "*"}, {"accountId": "default"}]:
        config = tutur.config(
            {
                "agents": {"list": [{"id": 7, "backend": {"api": "events", "url": ROOT}}]},
                "channels": {"telegram": CREDENTIALS["telegram"]},
                "bindings": [{"agentId": 7, "match": {"channel": "telegram", **match}}],
            }
        )
        yield f"binding with {match}", tutur.outcome(f"config check {config}", read=lambda it: "answered by 7" in it)


def files(tutur: Program) -> Results:
    def token(variables: dict[str, str]) -> Json:
        line = "config explain --channel telegram --json"
        return tutur.outcome(line, "", variables, lambda output: json.loads(output)["settings"]["silentToken"])

    yaml = "agents:\n  defaults:\n    silentToken: ${WORD} $${kept}\n"
    texts = {
        "json5": "// A comment\n{ agents: { defaults: { silentToken: '${WORD} $${kept}', } } }",
        "json": '{"agents": {"defaults": {"silentToken": "${WORD} $${kept}"}}}',
        "toml": '[agents.defaults]\nsilentToken = "${WORD} $${kept}"\n',
        "yaml": yaml,
        "yml": yaml,
    }
    for folder in [".", ".config/tutur", ".config"]:
        for extension, text in texts.items():
            file = tutur.write(f"{folder}/tutur.{extension}", text)
            yield f"{folder}/tutur.{extension}", token({"WORD": "found"})
            file.unlink()
    file = tutur.write("elsewhere/tutur.yaml", yaml)
    yield "TUTUR_CONFIG", token({"WORD": "found", "TUTUR_CONFIG": str(file)})
    yield "XDG_CONFIG_HOME", token({"WORD": "found", "XDG_CONFIG_HOME": str(file.parent)})


def outputs(tutur: Program) -> Results:
    def explained(output: str) -> Json:
        explanation = masked(json.loads(output), "why")
        # Which defaults are in force is for the tests to hold.
        for setting in explanation["settings"].values():
            if setting["from"] == "built-in":
                setting["value"] = "value" in setting
                for mark in ["inactive", "why"]:
                    setting.pop(mark, None)
        return explanation

    config = tutur.config(
        {
            "agents": {"defaults": {"blockStreamingDefault": "on"}},
            "channels": {"discord": {"textChunkLimit": 9000}, "slack": {"streamMode": "partial"}},
        }
    )
    for channel in CHANNELS:
        line = f"config explain --config {config} --channel {channel}"
        yield f"explain {channel}", tutur.outcome(line)
        yield f"explain {channel} --json", tutur.outcome(f"{line} --json", read=explained)
    yield "schema", tutur.outcome("config schema", read=lambda it: dict.fromkeys(json.loads(it)["properties"], True))

    tutur.write("openclaw.json", '{channels: {telegram: {botToken: "1:a", streaming: {mode: "block"}}}}')
    yield "import", tutur.outcome("config import openclaw.json", read=lambda it: bool(tutur.write("new.json5", it)))
    line = "config explain --config new.json5 --channel telegram --json"
    yield "imported", tutur.outcome(line, read=lambda output: json.loads(output)["settings"]["streamMode"])
