"""OpenAI's Responses API, which litellm takes for newer models."""

import json

from tests.endpoints.endpoint import pieces, require
from tests.endpoints.openai import OpenAIEndpoint


class ResponsesEndpoint(OpenAIEndpoint):
    model = "openai/responses/gpt-5.5"
    chat_path = "/responses$"

    def offered(self, body):
        return [tool["name"] for tool in body.get("tools", [])]

    def check(self, body):
        for tool in body.get("tools", []):
            self.check_function(tool)
            require(tool.get("strict") is False, "the real API would make optional arguments required")
        calls, results = (
            [item["call_id"] for item in body["input"] if item.get("type") == kind]
            for kind in ("function_call", "function_call_output")
        )
        require(calls == results and len(set(calls)) == len(calls), "No tool output found for function call")

    def events(self, answer, body):
        def event(kind, **fields):
            return {"type": f"response.{kind}", "sequence_number": next(self.numbers)} | fields

        response = {"id": "resp_1", "object": "response", "created_at": 1, "model": body["model"], "output": []}
        yield event("created", response=response | {"status": "in_progress"})
        output = []
        for item, kind, text in self.items(answer):
            place = {"output_index": len(output), "item_id": item["id"], "content_index": 0, "summary_index": 0}
            empty = {"arguments": ""} if "arguments" in item else {}
            yield event("output_item.added", output_index=len(output), item=item | empty)
            yield from (event(f"{kind}.delta", delta=piece, **place) for piece in pieces(text))
            yield event("output_item.done", output_index=len(output), item=item)
            output.append(item)
        usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
        yield event("completed", response=response | {"status": "completed", "output": output, "usage": usage})

    def items(self, answer):
        if answer.reasoning:
            summary = [{"type": "summary_text", "text": answer.reasoning}]
            item = {"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": "sealed-thought"}
            yield item, "reasoning_summary_text", answer.reasoning
        if answer.text:
            content = [{"type": "output_text", "text": answer.text, "annotations": []}]
            item = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": content}
            yield item, "output_text", answer.text
        for name, arguments in answer.calls:
            call_id, text = self.new_call_id(), json.dumps(arguments)
            item = {"type": "function_call", "id": f"fc_{call_id}", "call_id": call_id, "name": name, "arguments": text}
            yield item, "function_call_arguments", text
