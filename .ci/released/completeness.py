"""Finds what a release describes, in its help, its schema and its OpenAPI document, that no probe has tried."""

import json
import re
from collections.abc import Iterator

import streams
from commands import arguments, helps
from harness import Json, Program
from server import serve


def untried_flags(tutur: Program, commands: list[list[str]]) -> Iterator[str]:
    for command, help in helps(tutur).items():
        words = command.split()
        runs = [run for run in commands if run[: len(words)] == words and (not words or "--help" not in run)]
        if not runs:
            yield command
        for names, text in arguments(help).items():
            # These two are the same in every command.
            if words and names in ("-h, --help", "-v, --verbose"):
                continue
            flags = [name for name in names.split(", ") if name.startswith("-")]
            listed = re.search(r"\[possible\s+values:([^\]]+)\]", text)
            values = re.findall(r"[\w-]+", listed[1]) if listed else re.findall(r"^ +- ([\w-]+)", text, re.MULTILINE)
            for wanted in [*flags, *(" ".join([*flags, value]) for value in values)]:
                if not any(f" {wanted} " in f" {' '.join(run)} " for run in runs):
                    yield f"{command} {wanted}"


def untried_keys(schema: Json, values: list[Json], path: str) -> Iterator[str]:
    """A `$ref` is a layered setting, and those are tried from the schema itself."""
    objects = [value for value in values if isinstance(value, dict)]
    for form in schema.get("anyOf", []):
        yield from untried_keys(form, values, path)
    yield from (f"{path}: {word}" for word in schema.get("enum", []) if word not in values)
    for name, field in schema.get("properties", {}).items():
        written = [value[name] for value in objects if name in value]
        if "$ref" not in field:
            yield from untried_keys(field, written, f"{path}.{name}") if written else [f"{path}.{name}"]
    # Only an embedder has channels of other names.
    if schema.get("additionalProperties") and path != ".channels":
        yield from untried_keys(schema["additionalProperties"], [it for o in objects for it in o.values()], f"{path}.*")
    if "items" in schema:
        yield from untried_keys(schema["items"], [it for value in values for it in value], f"{path}[]")


def untried_routes(openapi: Json, routes: list[str]) -> Iterator[str]:
    for path, operations in openapi["paths"].items():
        for method in operations.keys() - {"parameters"}:
            pattern = f"{method.upper()} {re.sub('{.*}', '[^/]+', path)}"
            calls = [route for route in routes if re.match(pattern + r"(\?| |$)", route)]
            if not calls:
                yield f"{method} {path}"
            for parameter in operations[method].get("parameters", []):
                if not any(parameter["name"] in re.split("[ ?&=]", call) for call in calls):
                    yield f"{method} {path}: {parameter['name']}"


def untried_events(openapi: Json) -> Iterator[str]:
    text = "".join([streams.ANSWERS["events"], *streams.OTHERS["events"].values()])
    events = [json.loads(line) for line in text.splitlines() if line.startswith("{")]
    for form in openapi["components"]["schemas"]["Event"]["oneOf"]:
        type = form["properties"]["type"]
        for name in type.get("enum") or [type["const"]]:
            tried = {field for event in events if event["type"] == name for field in event}
            yield from (f"the event {name}: {field}" for field in form["properties"].keys() - tried)


def untried(tutur: Program, probed: list[Program]) -> Iterator[str]:
    yield from untried_flags(tutur, [list(command) for it in probed for command in it.commands])
    schema = json.loads(tutur.run("config schema").stdout)
    yield from untried_keys(schema, [config for it in probed for config in it.configs], "")
    with serve(tutur, "--listen 127.0.0.1:0 --no-outbox") as gateway:
        openapi = gateway.call("GET /openapi.json")["body"]
    yield from untried_routes(openapi, [route for it in probed for route in it.routes])
    yield from untried_events(openapi)
