"""Holds Discord's requests to its OpenAPI description: names by the compiler, and values by the Zod schemas."""

import json
import re
import subprocess
from pathlib import Path

from recording import Json, Request, Verdict, typed
from typescript import compile_each

PRELUDE = 'import type { Paths } from "discord-api-spec";'
ZOD = Path(__file__).with_name("zod.mjs")


def operations() -> dict[tuple[str, str], str | None]:
    """Each method and path, with the name of its body's type if that has one."""
    source = Path("node_modules/discord-api-spec/build/discord-api-spec.ts").read_text()
    found = {}
    for path, methods in re.findall(r'^  "(/[^"]+)": \{$(.*?)^  \};', source, re.MULTILINE | re.DOTALL):
        for method, operation in re.findall(r"^    (\w+): \{$(.*?)^    \};", methods, re.MULTILINE | re.DOTALL):
            name = re.search(r"requestBody\??: ([A-Z]\w+);", operation)
            found[method, path] = name[1] if name else None
    return found


def find_path(request: Request, known: list[tuple[str, str]]) -> str | None:
    paths = [path for method, path in known if method == request.method.lower()]
    matching = [path for path in paths if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", path), request.path)]
    return min(matching, key=lambda path: path.count("{"), default=None)


def payload(verdict: Verdict) -> Json:
    request = verdict.request
    stray = [name for name in request.form if name != "payload_json"]
    stray += [name for name in request.files if not re.fullmatch(r"files\[\d+\]", name)]
    verdict.faults += [f"{name}: no such part" for name in stray]
    return json.loads(request.form["payload_json"]) if "payload_json" in request.form else request.body


def validate(bodies: list[tuple[Verdict, str, Json]]) -> None:
    ran = subprocess.run(
        ["node", "--input-type=module", "--eval", ZOD.read_text()],
        input=json.dumps([[name, body] for _, name, body in bodies]),
        check=True,
        stdout=subprocess.PIPE,
        text=True,
    )
    for (verdict, _, _), issues in zip(bodies, json.loads(ran.stdout), strict=True):
        for issue in issues:
            # The suite sends text that is too long on purpose. The simulator's limit is lower than the schema's.
            if (issue["path"], issue["code"]) != (["content"], "too_big"):
                verdict.faults.append(f"{'.'.join(map(str, issue['path']))}: {issue['message']}")


def check(requests: list[Request]) -> list[Verdict]:
    known = operations()
    verdicts, statements, bodies = [], [], []
    for request in requests:
        path, method = find_path(request, list(known)), request.method.lower()
        verdict = Verdict(request, f"{request.method} {path or request.path}")
        verdicts.append(verdict)
        if path is None or request.is_raw:
            verdict.faults.append("Discord's description has no such call")
            continue
        operation, body = f'Paths["{path}"]["{method}"]', payload(verdict)
        if request.query:
            query = json.dumps(typed(request.query))
            statements.append((verdict, f'({query}) satisfies {operation}["parameters"]["query"];'))
        if name := known[method, path]:
            bodies.append((verdict, name, body))
        if body:
            statements.append((verdict, f'({json.dumps(body)}) satisfies {operation}["requestBody"];'))
    compile_each(PRELUDE, statements)
    validate(bodies)
    return verdicts
