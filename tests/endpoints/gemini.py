"""Gemini's streamGenerateContent, with thought signatures on function calls."""

import base64
import re

from tests.endpoints.endpoint import Endpoint, pieces, require, subschemas

SCHEMA_FIELDS = {
    *("type", "format", "title", "description", "nullable", "enum", "properties", "required", "items", "anyOf"),
    *("minItems", "maxItems", "minProperties", "maxProperties", "minLength", "maxLength", "pattern", "example"),
    *("propertyOrdering", "default", "minimum", "maximum"),
}
SKIP_VALIDATION = {"skip_thought_signature_validator", base64.b64encode(b"skip_thought_signature_validator").decode()}


def field(data, name, default=None):
    """The API takes each field in camel case and in snake case."""
    return data.get(name, data.get(re.sub("[A-Z]", lambda letter: f"_{letter[0].lower()}", name), default))


class GeminiEndpoint(Endpoint):
    model = "gemini/gemini-3.5-flash"
    chat_path = ":streamGenerateContent"

    def __init__(self, *script, **options):
        super().__init__(*script, **options)
        self.signatures = []

    def declarations(self, body):
        return [each for tool in body.get("tools", []) for each in field(tool, "functionDeclarations", [])]

    def offered(self, body):
        return [declaration["name"] for declaration in self.declarations(body)]

    def check(self, body):
        require(len(set(self.offered(body))) == len(self.offered(body)), "Duplicate function declaration found")
        require(len(self.offered(body)) <= 512, "At most 512 function declarations can be specified.")
        for declaration in self.declarations(body):
            require(re.fullmatch(r"[a-zA-Z_][a-zA-Z0-9_.:-]{0,127}", declaration["name"]), "Invalid function name")
            for schema in subschemas(declaration.get("parameters") or {}):
                self.check_schema(schema)
        waiting, before = [], None
        for content in body["contents"]:
            parts = content["parts"]
            require(parts and all(part.get("text") != "" for part in parts), "contents.parts must not be empty")
            results = [result["name"] for part in parts if (result := field(part, "functionResponse"))]
            require(results == waiting, "the function responses must match the function calls just before them")
            calls = [part for part in parts if field(part, "functionCall")]
            waiting = [field(part, "functionCall")["name"] for part in calls]
            if calls:
                require(before == "user", "a function call must come right after a user turn or a function response")
                signed = field(calls[0], "thoughtSignature")
                require(signed in {*self.signatures, *SKIP_VALIDATION}, "Function call is missing a thought_signature")
            before = content.get("role", "user")
        require(not waiting and before == "user", "the last turn must be the user's")

    def check_schema(self, schema):
        require(schema.keys() <= SCHEMA_FIELDS, f"Unknown name {schema.keys() - SCHEMA_FIELDS}: Cannot find field.")
        kind = schema.get("type", "")
        require(isinstance(kind, str), "type: Proto field is not repeating, cannot start list.")
        require(kind.lower() != "array" or "items" in schema, "items: missing field.")
        require(all(isinstance(value, str) and value for value in schema.get("enum", [])), "enum takes strings")
        require(kind.lower() != "string" or schema.get("format") in (None, "enum", "date-time"), "unsupported format")
        require(set(schema.get("required", [])) <= schema.get("properties", {}).keys(), "property is not defined")
        for key in schema.get("properties", {}):
            require(re.fullmatch(r"[a-zA-Z_][a-zA-Z0-9_]{0,63}", key), f"invalid parameter name {key}")

    def error(self, failure):
        error = {"code": failure.status, "message": failure.message, "status": "INVALID_ARGUMENT"}
        return {"error": error | failure.details}

    def events(self, answer, body):
        def event(parts, **more):
            return {"candidates": [{"content": {"role": "model", "parts": parts}, "index": 0, **more}]}

        yield from (event([{"text": piece, "thought": True}]) for piece in pieces(answer.reasoning))
        yield from (event([{"text": piece}]) for piece in pieces(answer.text))
        calls = [{"functionCall": {"name": name, "args": arguments}} for name, arguments in answer.calls]
        if calls:
            self.signatures.append(base64.b64encode(f"thought {next(self.numbers):060}".encode()).decode())
            calls[0]["thoughtSignature"] = self.signatures[-1]
        usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}
        yield event(calls or [{"text": ""}], finishReason=answer.finish or "STOP") | {"usageMetadata": usage}
