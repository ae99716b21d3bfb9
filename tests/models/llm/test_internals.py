"""The undocumented parts of litellm that worker/internals.py relies on. Importing it would cost seconds."""

import ast
from importlib.util import find_spec
from pathlib import Path

LITELLM = Path(find_spec("litellm").origin).parent
ARGUMENTS = ["completion_stream", "model", "logging_obj", "custom_llm_provider", "stream_options"]


def test_litellms_stream_wrapper_still_has_the_parts_that_we_use():
    source = LITELLM / "litellm_core_utils/streaming_handler.py"
    classes = (node for node in ast.parse(source.read_text("utf-8")).body if isinstance(node, ast.ClassDef))
    wrapper = next(node for node in classes if node.name == "CustomStreamWrapper")
    constructor = next(node for node in wrapper.body if getattr(node, "name", "") == "__init__")
    stored = {
        node.attr for node in ast.walk(wrapper) if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
    }
    assert [argument.arg for argument in constructor.args.args[1:6]] == ARGUMENTS
    assert stored >= {*ARGUMENTS, "received_finish_reason", "intermittent_finish_reason"}


def test_litellm_still_takes_its_tokenizer_from_where_we_put_a_stand_in():
    assert "return litellm_main.encoding" in (LITELLM / "main.py").read_text("utf-8")
    assert "encoding = " in (LITELLM / "litellm_core_utils/default_encoding.py").read_text("utf-8")
