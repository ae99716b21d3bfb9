"""Anthropic's messages. A thinking block is bound to the system message, tools and blocks before it."""

import hashlib
import json
import re

from tests.endpoints.endpoint import Endpoint, pieces, require, subschemas


def signature(body, count, earlier, thought):
    """`earlier` are the blocks before it in its own message. Marks for the cache may move."""
    order = [block["type"] for block in earlier]
    bound = json.dumps([body.get("system"), body.get("tools"), body["messages"][:count], order, thought])
    unmarked = json.loads(bound, object_hook=lambda table: {k: v for k, v in table.items() if k != "cache_control"})
    return hashlib.sha256(json.dumps(unmarked, sort_keys=True).encode()).hexdigest()


def blocks(message):
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


class AnthropicEndpoint(Endpoint):
    model = "anthropic/claude-sonnet-5"
    chat_path = "/v1/messages$"

    def offered(self, body):
        return [tool["name"] for tool in body.get("tools", [])]

    def check(self, body):
        require(body.get("max_tokens"), "max_tokens: Field required")
        require(len(set(self.offered(body))) == len(self.offered(body)), "tools: Tool names must be unique.")
        for tool in body.get("tools", []):
            require(re.fullmatch(r"[a-zA-Z0-9_-]{1,128}", tool["name"]), f"invalid name {tool['name']}")
            schema = tool["input_schema"]
            require(
                schema["type"] == "object" and not schema.keys() & {"anyOf", "oneOf", "allOf"}, "no top-level union"
            )
            for key in (key for each in subschemas(schema) for key in each.get("properties", {})):
                require(re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", key), f"Property keys should match the pattern: {key}")
        require(body["messages"][0]["role"] == body["messages"][-1]["role"] == "user", "the user speaks first and last")
        waiting, seen = [], set()
        for number, message in enumerate(body["messages"]):
            require(blocks(message), "all messages must have non-empty content")
            results = [block["tool_use_id"] for block in blocks(message) if block["type"] == "tool_result"]
            leading = [block.get("tool_use_id") for block in blocks(message)[: len(waiting)]]
            require(sorted(results) == sorted(waiting) and results == leading, "each tool_use needs its result next")
            waiting = [block["id"] for block in blocks(message) if block["type"] == "tool_use"]
            require(not seen & set(waiting), "tool_use ids must be unique")
            seen.update(waiting)
            for place, block in enumerate(blocks(message)):
                self.check_block(block, body, number, blocks(message)[:place])
        require(json.dumps(body).count('"cache_control"') <= 4, "A maximum of 4 blocks with cache_control")
        require(body.get("thinking", {}).get("type") != "adaptive" or "haiku-4" not in body["model"], "not adaptive")

    def check_block(self, block, body, number, earlier):
        if block["type"] == "text":
            require(block["text"].strip(), "text content blocks must contain non-whitespace text")
        elif block["type"] == "tool_use":
            require(re.fullmatch(r"[a-zA-Z0-9_-]+", block["id"]), f"invalid tool_use id {block['id']}")
            require(re.fullmatch(r"[a-zA-Z0-9_-]{1,200}", block["name"]), "invalid name in tool_use")
            require(isinstance(block["input"], dict), "input must be an object")
            require(body.get("tools"), "tool_use blocks need tools to be defined, as on Bedrock")
        elif block["type"] == "thinking":
            valid = block["signature"] == signature(body, number, earlier, block["thinking"])
            require(valid, "Invalid `signature` in `thinking` block. The block is bound to a different conversation.")

    def error(self, failure):
        return {"type": "error", "error": {"type": "invalid_request_error", "message": failure.message}}

    def frame(self, event):
        return f"event: {event['type']}\n{super().frame(event)}"

    def events(self, answer, body):
        usage = {"input_tokens": 100, "output_tokens": 1}
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"], "content": []}
        yield {"type": "message_start", "message": message | {"usage": usage}}
        written = []
        for index, (block, deltas) in enumerate(self.content(answer, body, written)):
            written.append(block)
            yield {"type": "content_block_start", "index": index, "content_block": block}
            yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
            yield {"type": "content_block_stop", "index": index}
        reason = answer.finish or ("tool_use" if answer.calls else "end_turn")
        yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 10}}
        yield {"type": "message_stop"}

    def content(self, answer, body, written):
        if answer.reasoning:
            thought = answer.reasoning if body.get("thinking", {}).get("display") == "summarized" else ""
            deltas = [{"type": "thinking_delta", "thinking": piece} for piece in pieces(thought)]
            signed = {"type": "signature_delta", "signature": signature(body, len(body["messages"]), written, thought)}
            yield {"type": "thinking", "thinking": ""}, [*deltas, signed]
        if answer.text:
            yield {"type": "text", "text": ""}, [{"type": "text_delta", "text": piece} for piece in pieces(answer.text)]
        for name, arguments in answer.calls:
            text = arguments if isinstance(arguments, str) else json.dumps(arguments) if arguments else ""
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in ["", *pieces(text)]]
            yield {"type": "tool_use", "id": f"toolu_{next(self.numbers):024}", "name": name, "input": {}}, deltas
        if answer.then:
            yield from self.content(answer.then, body, written)
