import asyncio

from agents import (
    Agent,
    RunContextWrapper,
    Runner,
    ToolGuardrailFunctionOutput,
    WebSearchTool,
    function_tool,
    tool_input_guardrail,
)
from library import BOOKS, Member


@tool_input_guardrail
def no_thirteen(data):
    if "13" in data.context.tool_arguments:
        return ToolGuardrailFunctionOutput.reject_content("There is no book 13.")
    return ToolGuardrailFunctionOutput.allow()


@function_tool(tool_input_guardrails=[no_thirteen])
def find_book(number: int, edition: str | None = None) -> dict:
    """Find a book.

    Args:
        number: Its number in the catalogue.
    """
    return {"title": BOOKS[number]}


async def is_rare(ctx, arguments, call_id):
    return arguments["number"] == 2


@function_tool(name_override="borrow", needs_approval=is_rare)
async def lend(ctx: RunContextWrapper[Member], number: int) -> str:
    """Borrow a book."""
    return f"{ctx.context.name} has {BOOKS[number]}"


@function_tool(needs_approval=True, failure_error_function=lambda ctx, error: "Ask a librarian.")
def discard(number: int) -> str:
    """Discard a book."""
    return f"discarded {BOOKS[number]}"


@function_tool(timeout=0.05)
async def wait() -> str:
    """Take too long."""
    await asyncio.sleep(60)


@function_tool(is_enabled=False)
def audit() -> str:
    """Only for staff."""


def helper(text: str) -> str:
    return text


stacks = Agent(name="Stacks", tools=[discard, wait])
agent = Agent(name="Desk", tools=[find_book, lend, audit, WebSearchTool()], handoffs=[stacks])


async def main():
    print((await Runner.run(agent, "Is Emma in?")).final_output)


asyncio.run(main())
