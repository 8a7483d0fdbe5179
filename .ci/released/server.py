"""`tutur serve`: its routes, metrics and outbox, WhatsApp's webhook, and what the bot asks of a backend."""

import hmac
import json
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection

import streams
from harness import PATIENCE_SECONDS, Json, Program, Results, Running, masked, wait_for

TOKEN = "the-gateway-token"
USER = "15550100"
TERMINAL = "/v1/replies?channel=terminal&to=me"
WHATSAPP = f"/v1/replies?channel=whatsapp&to={USER}"
WEBHOOK = "/v1/webhooks/whatsapp"


@dataclass
class Gateway:
    tutur: Program
    running: Running
    address: str

    def call(self, route: str, body: str = "", headers: dict[str, str] | None = None) -> Json:
        # Only the API takes the token.
        token = {} if WEBHOOK in route or "/healthz" in route else {"Authorization": f"Bearer {TOKEN}"}
        headers = token | (headers or {})
        self.tutur.routes.append(" ".join([route, *headers]))
        method, path = route.split()
        with closing(HTTPConnection(self.address, timeout=PATIENCE_SECONDS)) as connection:
            connection.request(method, path, body.encode(), headers)
            response = connection.getresponse()
            text = response.read().decode()
        kind = response.headers.get_content_type()
        answer = {"status": response.status, "type": kind}
        answer |= {name: True for name in ["Retry-After", "WWW-Authenticate"] if name in response.headers}
        return {**answer, "body": json.loads(text) if text and kind == "application/json" else text}

    def ask(self, route: str, body: str = "", headers: dict[str, str] | None = None) -> Json:
        return masked(self.call(route, body, headers), "id", "error", "message")

    def notify(self, account: str, body: str, secret: str = "app-secret") -> Json:
        signature = hmac.new(secret.encode(), body.encode(), "sha256").hexdigest()
        return self.ask(f"POST {WEBHOOK}/{account}", body, {"X-Hub-Signature-256": f"sha256={signature}"})


@contextmanager
def serve(tutur: Program, flags: str, variables: dict[str, str] | None = None) -> Iterator[Gateway]:
    with tutur.start(f"serve {flags}", variables) as running:
        yield Gateway(tutur, running, running.prints(r"listening on http://(\S+)\n"))


def whatsapp(tutur: Program, number: str = "1") -> Json:
    secrets = {"accessToken": "access-token", "appSecret": "app-secret", "verifyToken": "verify-token"}
    return {"apiRoot": f"{tutur.stand_in.url}/whatsapp", "phoneNumberId": number, **secrets}


def metric_labels(text: str) -> Json:
    found: Json = {name: {"type": kind} for name, kind in re.findall(r"^# TYPE (\S+) (\S+)", text, re.MULTILINE)}
    for name, labels in re.findall(r"^(\w+)(\S*) ", text, re.MULTILINE):
        found.setdefault(name, {}).update(dict.fromkeys(re.findall(r'(\w+)="', labels), "label"))
    return found


def routes(tutur: Program) -> Results:
    tutur.write("media/pear.txt", "pear")
    limits = {"replyBytes": 2000, "mediaBytes": 10}
    config = {
        "agents": {"list": [{"id": "quiet", "silentToken": "Hush"}]},
        "channels": {"whatsapp": whatsapp(tutur)},
        "gateway": {"listen": "127.0.0.1:0", "token": TOKEN, "mediaRoots": ["media"], "limits": limits},
    }

    def media(**fields: str) -> str:
        return streams.lines({"type": "media", **fields})

    with serve(tutur, f"--config {tutur.config(config)}") as gateway:
        events = f"POST {TERMINAL}&format=events"
        for format, stream in streams.ANSWERS.items():
            yield f"format={format}", gateway.ask(f"POST {TERMINAL}&format={format}", stream)
        for name, (route, body) in {
            "agent": (f"POST {TERMINAL}&agent=quiet", "Hush"),
            "wait=true": (f"POST {TERMINAL}&wait=true", "One."),
            "wait=false": (f"POST {TERMINAL}&wait=false", "One."),
            "a file under mediaRoots": (events, media(path=str(tutur.folder / "media/pear.txt"))),
            "a file elsewhere": (events, media(path=str(tutur.folder / "config.json"))),
            "over mediaBytes": (events, media(data="A" * 40, name="zeros")),
            "over replyBytes": (f"POST {TERMINAL}", "long " * 500),
            "bad input": (events, "no JSON\n"),
            "broken off": (f"POST {TERMINAL}&format=openai", streams.sse(streams.choice(role="assistant"))),
            "interrupted": (events, streams.OTHERS["events"]["error"]),
            "failed": (f"POST {WHATSAPP}", "undeliverable"),
            "partial": (
                f"POST {WHATSAPP}&format=events",
                streams.lines(streams.text("One."), {"type": "message_end"}, streams.text("undeliverable")),
            ),
            "no chat": ("POST /v1/replies?channel=terminal", "One."),
            "unknown account": (f"POST {WHATSAPP}&account=nobody", "One."),
            "unknown reply": ("GET /v1/replies/nothing", ""),
            "GET /healthz": ("GET /healthz", ""),
            "HEAD /healthz": ("HEAD /healthz", ""),
            "HEAD /metrics": ("HEAD /metrics", ""),
            "HEAD /openapi.json": ("HEAD /openapi.json", ""),
        }.items():
            yield name, gateway.ask(route, body)
        yield "wrong token", gateway.ask(f"POST {TERMINAL}", "One.", {"Authorization": "Bearer wrong"})
        yield "Content-Encoding", gateway.ask(f"POST {TERMINAL}", "One.", {"Content-Encoding": "identity"})
        for attempt in ["First.", "Repeated."]:
            yield f"Idempotency-Key: {attempt}", gateway.call(f"POST {WHATSAPP}", attempt, {"Idempotency-Key": "key"})
        yield "the repeat was sent", tutur.stand_in.saw("Repeated.")
        yield "GET a receipt", gateway.call("GET /v1/replies/key")

        answer = gateway.call("GET /openapi.json")
        yield "GET /openapi.json", {**answer, "body": dict.fromkeys(answer["body"], True)}
        answer = gateway.call("GET /metrics")
        yield "GET /metrics", {**answer, "body": None}
        yield "metrics", metric_labels(answer["body"])


def outbox(tutur: Program) -> Results:
    accounts = {"alerts": whatsapp(tutur), "other": whatsapp(tutur, "2")}
    config = tutur.config({"channels": {"whatsapp": {"accounts": accounts}}, "gateway": {"stateDir": "state"}})
    target = f"{WHATSAPP}&account=alerts&thread=7&replyTo=wamid.0&sender=8&team=T9"

    def listed(output: str) -> Json:
        return masked(json.loads(output), "ageMs", "error")

    with serve(tutur, f"--config {config} --listen 127.0.0.1:0 --grace 0.5") as gateway:
        for id in ["a", "b", "c", "d"]:
            gateway.call(f"POST {target}", "undeliverable", {"Idempotency-Key": id})
        yield "wait=false", gateway.call(f"POST {target}&wait=false", "unavailable", {"Idempotency-Key": "waiting"})
        yield "pending", gateway.call("GET /v1/replies/waiting")
        yield "list --json", tutur.outcome(f"outbox list --json --config {config}", read=listed)
        yield "DELETE", gateway.call("DELETE /v1/replies/waiting")
        gateway.running.process.terminate()
        yield "SIGTERM", gateway.running.process.wait(PATIENCE_SECONDS)
    for action in [f"retry a --config {config}", "retry b --state-dir state"]:
        yield action, tutur.outcome(f"outbox {action}")
    for action in [f"drop c --config {config}", "drop d --state-dir state"]:
        yield action, tutur.outcome(f"outbox {action}")
    yield "list", tutur.outcome("outbox list --state-dir state")
    yield "list --json, afterwards", tutur.outcome("outbox list --json --state-dir state", read=listed)


def without_a_file(tutur: Program) -> Results:
    names = ["API_ROOT", "PHONE_NUMBER_ID", "ACCESS_TOKEN", "APP_SECRET", "VERIFY_TOKEN"]
    variables = {f"WHATSAPP_{name}": value for name, value in zip(names, whatsapp(tutur).values())}
    variables["XDG_STATE_HOME"] = str(tutur.folder / "state")
    with serve(tutur, "--listen localhost:0 --grace 1s", variables) as gateway:
        yield "XDG_STATE_HOME", (tutur.folder / "state/tutur").is_dir()
        yield "foreign Host", gateway.ask(f"POST {TERMINAL}", "One.", {"Host": "elsewhere.invalid"})
        yield "foreign Origin", gateway.ask(f"POST {TERMINAL}", "One.", {"Origin": "http://127.0.0.1:9"})
        for token in ["verify-token", "wrong"]:
            query = f"hub.mode=subscribe&hub.verify_token={token}&hub.challenge=123"
            yield f"webhook: challenge with {token}", gateway.ask(f"GET {WEBHOOK}/default?{query}")
        yield "webhook: signed", gateway.notify("default", "{}")
        yield "webhook: wrong signature", gateway.notify("default", "{}", "wrong")
        yield "webhook: malformed", gateway.notify("default", "no JSON")
        yield "webhook: unknown account", gateway.notify("nobody", "{}")


def without_an_outbox(tutur: Program) -> Results:
    config = tutur.config({"gateway": {"stateDir": "state", "limits": {"openReplies": 1}}})
    with serve(tutur, f"--config {config} --listen 127.0.0.1:0 --no-outbox") as gateway:
        yield "wait=false", gateway.ask(f"POST {TERMINAL}&wait=false", "One.")
        with closing(HTTPConnection(gateway.address)) as unfinished:
            unfinished.request("POST", TERMINAL, b"One", {"Content-Length": "9", "Idempotency-Key": "open"})
            wait_for("an open reply", lambda: gateway.call("GET /v1/replies/open")["status"] == 200)
            yield "over openReplies", gateway.ask(f"POST {TERMINAL}", "One.")
        yield "wrote to disk", (tutur.folder / "state").exists()


def bot(tutur: Program) -> Results:
    apis = [format for format in streams.ANSWERS if format != "text"]
    backend = {"model": "m", "apiKey": "api-key", "system": "Be brief.", "maxTokens": 99}
    backend |= {"headers": {"x-own": "header"}, "extraBody": {"own": "field"}}
    agents = [
        {"id": api, "backend": {"api": api, "url": f"{tutur.stand_in.url}/model/{api}", **backend}} for api in apis
    ]
    config = {
        "agents": {"list": agents},
        "channels": {"whatsapp": {"allowFrom": [USER], "accounts": {api: whatsapp(tutur, api) for api in apis}}},
        "bindings": [{"agentId": api, "match": {"channel": "whatsapp", "accountId": api}} for api in apis],
    }
    requests = tutur.stand_in.requests

    def say(api: str, id: str, text: str) -> Json:
        """Gives what the backend was asked, once the chat has an answer that quotes the message."""
        requests.clear()
        message = {"id": id, "from": USER, "type": "text", "text": {"body": text}}
        change = {"field": "messages", "value": {"metadata": {"phone_number_id": api}, "messages": [message]}}
        taken = gateway.notify(api, json.dumps({"entry": [{"changes": [change]}]}))
        if taken["status"] != 200:
            return taken

        def answers() -> list[str]:
            sent = [json.loads(it.body) for it in requests if it.path.endswith("/messages")]
            return [it["text"]["body"] for it in sent if it.get("context") == {"message_id": id}]

        answer = wait_for(f"the answer to {text} from {api}", answers)
        names = ["authorization", "content-type", "x-own"]
        asked = [
            {"headers": {name: it.headers.get(name) for name in names}, "body": json.loads(it.body)}
            for it in requests
            if it.path == f"/model/{api}"
        ]
        return {**taken, "backend": asked, "chat": answer if asked else "<a notice>"}

    with serve(tutur, f"--config {tutur.config(config)} --listen 127.0.0.1:0") as gateway:
        for api in apis:
            yield f"{api}: first turn", say(api, f"{api}.1", "How many?")
            yield f"{api}: second turn", say(api, f"{api}.2", "And now?")
        commands = ["/help", "/start", "/reasoning", "/reasoning on", "/reasoning stream", "/reasoning off", "/new"]
        for command in [*commands, "/other", "/stop"]:
            yield command, say("events", command.replace(" ", "."), command)
