#!/usr/bin/env python3
"""Streams an agent's events to a chat through a running gateway, and prints the receipt.

    python3 examples/callers/caller.py terminal me

TUTUR_URL is the gateway's address, and TUTUR_TOKEN its token if it has one.
"""

import json
import os
import sys
import time
import uuid
from collections.abc import Iterable, Iterator
from typing import TypedDict, cast
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

Event = dict[str, str]


class Receipt(TypedDict):
    id: str
    status: str
    reason: str | None
    messages: list[dict[str, str]]
    uncertain: int
    error: str | None


class Refused(Exception):
    """The gateway did not take the reply, and sent none of it."""


def deliver(channel: str, chat: str, events: Iterable[Event], key: str) -> Receipt:
    """Sends each event as it comes. Calling again with the same key never sends twice."""
    gateway = os.environ.get("TUTUR_URL", "http://127.0.0.1:8787")
    request = Request(
        f"{gateway}/v1/replies?{urlencode({'channel': channel, 'to': chat, 'format': 'events'})}",
        data=(json.dumps(event).encode() + b"\n" for event in events),
        headers={"Authorization": f"Bearer {os.environ.get('TUTUR_TOKEN', '')}", "Idempotency-Key": key},
    )
    try:
        with urlopen(request) as response:
            return cast(Receipt, json.load(response))
    except HTTPError as error:
        if error.code != 502:
            raise Refused(json.load(error)["error"]["message"]) from None
        return cast(Receipt, json.load(error))


def agent() -> Iterator[Event]:
    """Stands in for your model."""
    yield {"type": "text_delta", "text": "Checking stock."}
    yield {"type": "tool_start", "name": "stock"}
    for word in ("There ", "are ", "**four** ", "left."):
        time.sleep(0.2)
        yield {"type": "text_delta", "text": word}


def main(channel: str, chat: str) -> None:
    try:
        receipt = deliver(channel, chat, agent(), key=str(uuid.uuid4()))
    except Refused as refusal:
        sys.exit(f"refused: {refusal}")
    print(json.dumps(receipt))
    sys.exit(receipt["status"] not in ("delivered", "silent"))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("usage: caller.py CHANNEL CHAT")
    main(*sys.argv[1:])
