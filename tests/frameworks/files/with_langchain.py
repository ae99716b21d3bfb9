import socket
from typing import Annotated

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain.tools import ToolRuntime
from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, BaseToolkit, InjectedToolArg, StructuredTool, Tool, ToolException, tool
from langgraph.types import Command
from library import BOOKS, Member
from pydantic import BaseModel, Field, field_validator

import tui_console


@tool(parse_docstring=True)
@tui_console.tool(read_only=True)
def find_book(number: int) -> dict:
    """Find a book.

    Args:
        number: Its number in the catalogue.
    """
    return {"title": BOOKS[number]}


@tool("count")
async def count_books() -> int:
    """Count the books."""
    return len(BOOKS)


class Order(BaseModel):
    isbn: str = Field(description="Thirteen digits")

    @field_validator("isbn")
    @classmethod
    def check(cls, isbn):
        if not isbn.isdigit():
            raise ValueError("only digits")
        return isbn


def place_order(isbn):
    raise ToolException(f"{isbn} is out of print")


order = StructuredTool.from_function(place_order, name="order", description="Order a book.", args_schema=Order)
shout = Tool(name="Shout It", description="Shout.", func=str.upper)


class Shelf(BaseTool):
    name: str = "shelf"
    description: str = "Find a book's shelf."

    def _run(self, number: int):
        raise NotImplementedError

    async def _arun(self, number: int):
        return f"shelf {number}"


class Desk(BaseToolkit):
    def get_tools(self):
        return [Shelf(), find_book]


@tool
def greet(greeting: str, name: Annotated[str, InjectedToolArg], config: RunnableConfig) -> str:
    """Greet the member."""
    return f"{greeting} {name} {config['configurable']['loans']}"


@tool
def borrow(number: int, runtime: ToolRuntime[Member]) -> Command:
    """Borrow a book."""
    borrowed = [*runtime.state.get("borrowed", []), number]
    runtime.store.put(("loans",), "last", {"number": number})
    message = ToolMessage(f"{runtime.context.name} has {borrowed}", tool_call_id=runtime.tool_call_id)
    return Command(update={"borrowed": borrowed, "messages": [message]})


@tool
def scan(device: socket.socket) -> str:
    """No schema can describe its parameter."""


def discard(number: int) -> str:
    """Discard a book."""
    return "discarded"


def helper(text: str) -> str:
    return text


desk = Desk()
agent = create_agent(
    "openai:some-model",
    tools=[find_book, count_books, borrow, discard],
    middleware=[HumanInTheLoopMiddleware(interrupt_on={"discard": True, "count": False})],
    context_schema=Member,
)
