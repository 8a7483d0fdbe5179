"""Gives each {"html", "size"} line of standard input to TDLib's HTML parser.

Usage: judge.py LIBTDJSON < messages.jsonl
"""

import ctypes
import json
import sys
from typing import Any

MAX_ENTITIES = 100
FAULTS_SHOWN = 10


class TdLib:
    """TDLib's synchronous entry, which needs no client and opens no connection."""

    def __init__(self, path: str) -> None:
        self._execute = ctypes.CDLL(path).td_execute
        self._execute.argtypes = [ctypes.c_char_p]
        self._execute.restype = ctypes.c_char_p
        self._call({"@type": "setLogVerbosityLevel", "new_verbosity_level": 0})

    def _call(self, request: dict[str, Any]) -> dict[str, Any]:
        answer: dict[str, Any] = json.loads(self._execute(json.dumps(request).encode()))
        return answer

    def parse_html(self, html: str) -> dict[str, Any]:
        mode = {"@type": "textParseModeHTML"}
        return self._call({"@type": "parseTextEntities", "text": html, "parse_mode": mode})


def find_fault(parsed: dict[str, Any], html: str, size: int) -> str | None:
    if parsed["@type"] == "error":
        return f"refused: {parsed['message']}"
    length = len(parsed["text"].encode("utf-16-le")) // 2
    kinds = [entity["type"]["@type"] for entity in parsed["entities"]]
    if length != size:
        return f"measured as {size}, parsed to {length}"
    if not parsed["text"].strip():
        return "shows nothing"
    if len(kinds) > MAX_ENTITIES:
        return f"has {len(kinds)} entities"
    if kinds.count("textEntityTypeTextUrl") != html.count("<a href="):
        return "lost a link"
    if kinds.count("textEntityTypePreCode") != html.count('<code class="language-'):
        return "lost a code block's language"
    return None


def main() -> int:
    tdlib = TdLib(sys.argv[1])
    if find_fault(tdlib.parse_html("<b>open"), "<b>open", 4) is None:
        sys.exit("TDLib accepted an unclosed tag, so it is not judging")
    messages = faults = 0
    for line in sys.stdin:
        message = json.loads(line)
        messages += 1
        fault = find_fault(tdlib.parse_html(message["html"]), message["html"], message["size"])
        if fault:
            faults += 1
            if faults <= FAULTS_SHOWN:
                print(f"{fault}: {message['html']!r}")
    print(f"TDLib parsed {messages} messages and frames; {faults} faults")
    return 1 if faults or not messages else 0


if __name__ == "__main__":
    sys.exit(main())
