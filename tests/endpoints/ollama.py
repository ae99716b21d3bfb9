"""Ollama's own API. The real one drops what it cannot use without a word; this one refuses it."""

import json

from tests.endpoints.endpoint import Endpoint, pieces, require, subschemas


class OllamaEndpoint(Endpoint):
    model = "ollama/llama3.2:latest"
    chat_path = "/api/chat"

    def __init__(self, *script, tools=True, window=4096, parameters=3e9, **options):
        """`window` is the one that the server gives a model by default."""
        super().__init__(*script, **options)
        self.tools, self.window, self.loaded = tools, window, {}
        self.info = {"llama.context_length": 262144, "general.parameter_count": int(parameters)}
        self.models = {
            "all-minilm:latest": ["embedding"],
            "llama3.2:latest": None,
            "gemma3:1b": ["completion"],
        }
        """The capabilities of each, newest first. With None, `tools` decides."""

    def page(self, path, body):
        if path == "/api/show":
            name = body.get("model") or body["name"]
            capabilities = self.models.get(name) or ["completion", *(["tools"] if self.tools else [])]
            remote = {"remote_host": "https://cloud.invalid"} if name.endswith("cloud") else {}
            return {"capabilities": capabilities, "model_info": self.info} | remote
        if path == "/api/generate":
            assert "prompt" not in body
            self.loaded[body["model"]] = self.window
            return {"done": True, "done_reason": "load"}
        if path == "/api/ps":
            return {"models": [{"name": name, "context_length": size} for name, size in self.loaded.items()]}
        return {"models": [{"name": name} for name in self.models]} if path == "/api/tags" else None

    def offered(self, body):
        return [tool["function"]["name"] for tool in body.get("tools", [])]

    def check(self, body):
        require(self.tools or not body.get("tools"), f"{body['model']} does not support tools")
        self.loaded[body["model"]] = body["options"].get("num_ctx", self.window)
        for tool in body.get("tools", []):
            for schema in subschemas(tool["function"]["parameters"]):
                unread = schema.keys() - {"type", "description", "properties", "required", "items", "enum", "anyOf"}
                require(not unread, f"the model would never see {unread}")
        for message in body["messages"]:
            require(isinstance(message.get("content", ""), str), "cannot unmarshal array into content of type string")
            for call in message.get("tool_calls") or []:
                require(isinstance(call["function"]["arguments"], dict), "cannot unmarshal string into arguments")

    def error(self, failure):
        return {"error": failure.message}

    def frame(self, event):
        return json.dumps(event) + "\n"

    def events(self, answer, body):
        def event(**message):
            return {"model": body["model"], "message": {"role": "assistant", "content": ""} | message, "done": False}

        yield from (event(thinking=piece) for piece in pieces(answer.reasoning))
        yield from (event(content=piece) for piece in pieces(answer.text))
        for name, arguments in answer.calls:
            yield event(tool_calls=[{"function": {"name": name, "arguments": arguments}}])
        yield event() | {
            "done": True,
            "done_reason": answer.finish or "stop",
            "prompt_eval_count": 100,
            "eval_count": 10,
        }
