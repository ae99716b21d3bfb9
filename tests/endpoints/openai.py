"""OpenAI's chat completions, and the servers that speak them with rules of their own."""

import json
import re

from tests.endpoints.endpoint import Endpoint, pieces, require, subschemas


def chunk(delta, finish=None):
    choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
    return {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "scripted", "choices": choices}


def call_chunk(index, call_id=None, name=None, arguments=""):
    call = {"index": index, "function": {"arguments": arguments} | ({"name": name} if name else {})}
    return chunk({"tool_calls": [call | ({"id": call_id, "type": "function"} if call_id else {})]})


class OpenAIEndpoint(Endpoint):
    model = "openai/scripted"
    base_path = "/v1"
    chat_path = "/chat/completions"
    call_id = r".{1,40}"
    max_description = 1024  # as on Azure
    reasoning_field = "reasoning_content"
    message_keys = None
    """For a provider that refuses any key of a message which it does not know: those beside the usual ones."""
    models = ("scripted", "text-embedding-small", "other")

    def page(self, path, body):
        if path == "/v1/embeddings":
            vectors = [[float(text.count(letter)) + 0.01 for letter in "aeiou"] for text in body["input"]]
            data = [{"object": "embedding", "index": n, "embedding": vector} for n, vector in enumerate(vectors)]
            return {"object": "list", "model": "e", "data": data, "usage": {"prompt_tokens": 1, "total_tokens": 1}}
        return {"object": "list", "data": [{"id": name} for name in self.models]} if path == "/v1/models" else None

    def offered(self, body):
        return [tool["function"]["name"] for tool in body.get("tools", [])]

    def check(self, body):
        names = self.offered(body)
        require("tools" not in body or 1 <= len(names) <= 128, "tools must have 1 to 128 items")
        require(len(set(names)) == len(names), "tool names must be unique")
        for tool in body.get("tools", []):
            self.check_function(tool["function"])
        waiting, seen = [], set()
        for message in body["messages"]:
            if message["role"] == "tool":
                require(message["tool_call_id"] in waiting, "a tool message must answer a preceding tool call")
                waiting.remove(message["tool_call_id"])
            else:
                require(not waiting, f"tool_calls must be followed by tool messages: {waiting}")
            require(message.get("content") or message.get("tool_calls"), "a message must not be blank")
            require(message.get("tool_calls") != [], "tool_calls must not be empty")
            if self.message_keys is not None:
                unknown = message.keys() - {"role", "content", "tool_calls", "tool_call_id", "name", *self.message_keys}
                require(not unknown, f"messages.{message['role']}: property '{', '.join(unknown)}' is unsupported")
            require("thinking_blocks" not in message, "unknown field thinking_blocks")
            if isinstance(message.get("content"), list) and message["role"] != "user":
                require(all(part["type"] != "image_url" for part in message["content"]), "only a user may send images")
            for call in message.get("tool_calls") or []:
                require(re.fullmatch(self.call_id, call["id"]), f"invalid call id {call['id']}")
                require(call["id"] not in seen, "call ids must be unique")
                require(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", call["function"]["name"]), "invalid name in a call")
                require(isinstance(json.loads(call["function"]["arguments"]), dict), "arguments must be an object")
                seen.add(call["id"])
                waiting.append(call["id"])
        require(not waiting, f"tool_calls must be followed by tool messages: {waiting}")

    def check_function(self, function):
        require(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", function["name"]), f"invalid name {function['name']}")
        require(len(function["description"]) <= self.max_description, "description is too long")
        schema = function["parameters"]
        require(schema.get("type") == "object" and "properties" in schema, "schema must be an object with properties")
        require(not schema.keys() & {"anyOf", "oneOf", "allOf", "enum", "not"}, "no union at the top level")
        for each in subschemas(schema):
            require(each.get("type") != "array" or "items" in each, "array schema missing items")

    def new_call_id(self):
        return f"call_{next(self.numbers):024}"

    def events(self, answer, body):
        yield chunk({"role": "assistant", "content": ""})
        yield from (chunk({self.reasoning_field: piece}) for piece in pieces(answer.reasoning))
        yield from (chunk({"content": piece}) for piece in pieces(answer.text))
        for index, (name, arguments) in enumerate(answer.calls):
            yield call_chunk(index, self.new_call_id(), name)
            text = arguments if isinstance(arguments, str) else json.dumps(arguments)
            yield from (call_chunk(index, arguments=piece) for piece in pieces(text))
        yield chunk({}, answer.finish or ("tool_calls" if answer.calls else "stop"))
        yield chunk({}) | {"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}}
        yield "[DONE]"


class MistralEndpoint(OpenAIEndpoint):
    model = "mistral/mistral-small-latest"
    call_id = r"[a-zA-Z0-9]{9}"
    max_description = float("inf")
    message_keys = ("prefix",)

    def check(self, body):
        super().check(body)
        roles = " ".join(message["role"] for message in body["messages"])
        require("tool user" not in roles, "Unexpected role 'user' after role 'tool'")
        require(roles.endswith(("user", "tool")), "Expected last role User or Tool")

    def new_call_id(self):
        return f"m{next(self.numbers):08}"


class CerebrasEndpoint(OpenAIEndpoint):
    model = "cerebras/gpt-oss-120b"
    reasoning_field = "reasoning"
    message_keys = ("reasoning",)


class GroqEndpoint(CerebrasEndpoint):
    model = "groq/openai/gpt-oss-120b"
    message_keys = ()


class DeepSeekEndpoint(OpenAIEndpoint):
    """Its models think by default, and then want the reasoning of each call, even of one that had none."""

    model = "deepseek/deepseek-flash-latest"

    def check(self, body):
        super().check(body)
        for message in filter(lambda message: message.get("tool_calls"), body["messages"]):
            require("reasoning_content" in message, "The reasoning_content in the thinking mode must be passed back")


class LlamaCppEndpoint(OpenAIEndpoint):
    """Its chat template wants the roles to alternate, and may have no place for tools."""

    def __init__(self, *script, tools=False, context=8192, **options):
        super().__init__(*script, **options)
        self.tools, self.context = tools, context

    def page(self, path, body):
        if path != "/props":
            return super().page(path, body)
        settings = {"n_ctx": self.context}
        return {"chat_template_caps": {"supports_tools": self.tools}, "default_generation_settings": settings}

    def check(self, body):
        super().check(body)
        require(self.tools or "tools" not in body, "the real server would drop these tools without a word")
        roles = " ".join(message["role"] for message in body["messages"]).removeprefix("system ")
        require(roles.startswith("user") and not re.search(r"(user|assistant) \1", roles), "roles must alternate")

    def check_function(self, function):
        super().check_function(function)
        for each in subschemas(function["parameters"]):
            require(re.fullmatch(r"\^.*\$", each.get("pattern", "^$")), "Pattern must start with '^' and end with '$'")
            repeats = [each.get(key, 0) for key in ("minLength", "maxLength", "minItems", "maxItems")]
            require(max(repeats) < 2000, "error parsing grammar: number of repetitions exceeds sane defaults")
            require("\\d" not in each.get("pattern", ""), "error parsing grammar: unknown escape")
