"""Streams in each released format. Between them they use every event and field that a format reads."""

import json


def lines(*events: object) -> str:
    return "".join(json.dumps(event) + "\n" for event in events)


def sse(*events: object) -> str:
    return "".join(f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n" for event in events)


def text(text: str) -> object:
    return {"type": "text_delta", "text": text}


def choice(finish_reason: str | None = None, **delta: object) -> object:
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}


def response(kind: str, **fields: object) -> object:
    return {"type": f"response.{kind}", **fields}


def block(**content: object) -> object:
    return {"type": "content_block_start", "content_block": content}


def more(**delta: object) -> object:
    return {"type": "content_block_delta", "delta": delta}


# These are read with `reasoning: "on"` and `interimText: "drop"`, so that reasoning and tool calls leave a trace.
ANSWERS = {
    "text": "<think>Hm.</think>Four left.",
    "events": lines({"type": "reasoning_delta", "text": "Hm."}, text("Four left.")),
    "openai": sse(choice(reasoning_content="Hm."), choice(content="Four left."), "[DONE]"),
    "openai-responses": sse(
        response("reasoning_text.delta", delta="Hm."),
        response("output_text.delta", delta="Four left."),
        response("completed"),
    ),
    "anthropic": sse(
        more(type="thinking_delta", thinking="Hm."),
        block(type="text", text="Four "),
        more(type="text_delta", text="left."),
        {"type": "message_stop"},
    ),
    "ollama": lines(
        {"message": {"thinking": "Hm."}, "done": False}, {"message": {"content": "Four left."}, "done": True}
    ),
}
CALL = {"function": {"name": "stock"}}
FAILURE = {"message": "Out of tea."}
OTHERS = {
    "text": {"silent token": "NO_REPLY", "only reasoning": "<thinking>Hm.</thinking>", "nothing": ""},
    "events": {
        "text_end": lines(text("One."), {"type": "text_end"}, text("Two.")),
        "message_end": lines(text("One."), {"type": "message_end"}, text("Two.")),
        "tool_start": lines(text("Dropped."), {"type": "tool_start", "name": "stock"}, text("Kept.")),
        "tool_summary": lines({"type": "tool_summary", "text": "Looked it up."}),
        "media by url": lines({"type": "media", "url": "http://127.0.0.1:9/pear.png", "caption": "A pear"}),
        "media by data": lines({"type": "media", "data": "cGVhcg==", "name": "pear.txt"}),
        "media by path": lines({"type": "media", "path": "media/pear.txt"}),
        "media by path, renamed": lines({"type": "media", "path": "media/pear.txt", "name": "fruit.txt"}),
        "error": lines(text("One."), {"type": "error", **FAILURE}),
        "foreign fields": lines({"type": "text_delta", "text": "One.", "id": 7, "status": [], "title": {}}),
        "keep-alive, BOM and CRLF": '\ufeff\r\n{"type":"text_delta","text":"One."}\r\n',
    },
    "openai": {
        "reasoning": sse(choice(reasoning="Hm."), choice("stop", content="One.")),
        "refusal": sse(choice("length", refusal="No.")),
        "completions": sse({"choices": [{"text": "One."}]}, "[DONE]"),
        "tool_calls": sse(choice(content="Dropped."), choice(tool_calls=[CALL]), choice("stop", content="Kept.")),
        "function_call": sse(
            choice(content="Dropped."), choice(function_call=CALL["function"]), choice("stop", content="Kept.")
        ),
        "content_filter": sse(choice("content_filter", content="One.")),
        "error": sse(choice(content="One."), {"error": FAILURE}),
    },
    "openai-responses": {
        "summary": sse(
            response("reasoning_summary_text.delta", delta="Hm."),
            response("output_text.done", text="One."),
            response("incomplete"),
        ),
        "refusal": sse(response("refusal.delta", delta="No."), response("completed")),
        "function_call": sse(
            response("output_text.delta", delta="Dropped."),
            response("output_item.added", item={"type": "function_call", "name": "stock"}),
            response("output_text.delta", delta="Kept."),
            response("completed"),
        ),
        "failed": sse(response("output_text.delta", delta="One."), response("failed", response={"error": FAILURE})),
        "error": sse(response("output_text.delta", delta="One."), {"type": "error", **FAILURE}),
    },
    "anthropic": {
        "tool_use": sse(
            block(type="text", text="Dropped."),
            block(type="tool_use", name="stock"),
            block(type="text", text="Kept."),
            {"type": "message_stop"},
        ),
        "error": sse(block(type="text", text="One."), {"type": "error", "error": FAILURE}),
    },
    "ollama": {
        "generate": lines({"thinking": "Hm.", "response": "One.", "done": True}),
        "tool_calls": lines(
            {"message": {"content": "Dropped.", "tool_calls": [CALL]}, "done": False},
            {"message": {"content": "Kept."}, "done": True},
        ),
        "error": lines({"response": "One.", "done": False}, {"error": "Out of tea."}),
    },
}
