"""The undocumented parts of litellm that worker/stream_wrapper.py relies on."""

import ast
from importlib.util import find_spec
from pathlib import Path

ARGUMENTS = ["completion_stream", "model", "logging_obj", "custom_llm_provider", "stream_options"]


def test_litellms_stream_wrapper_still_has_the_parts_that_we_use():
    """Its source is read, since importing litellm would cost this process seconds."""
    source = Path(find_spec("litellm").origin).with_name("litellm_core_utils") / "streaming_handler.py"
    classes = (node for node in ast.parse(source.read_text("utf-8")).body if isinstance(node, ast.ClassDef))
    wrapper = next(node for node in classes if node.name == "CustomStreamWrapper")
    constructor = next(node for node in wrapper.body if getattr(node, "name", "") == "__init__")
    stored = {
        node.attr for node in ast.walk(wrapper) if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
    }
    assert [argument.arg for argument in constructor.args.args[1:6]] == ARGUMENTS
    assert stored >= {*ARGUMENTS, "received_finish_reason", "intermittent_finish_reason"}
