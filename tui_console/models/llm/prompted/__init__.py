"""Tool calling for models that have none of their own: the prompt describes the tools, and the text holds the calls."""

from tui_console.models.llm.prompted.steps import reply

__all__ = ["reply"]
