from library import BOOKS, Member
from pydantic_ai import (
    Agent,
    ApprovalRequired,
    BinaryContent,
    FunctionToolset,
    ModelRetry,
    RunContext,
    Tool,
    ToolReturn,
)

shelves = FunctionToolset()


@shelves.tool_plain(name="locate", description="Find a book's shelf.")
def shelf_of(number: int) -> str:
    if number not in BOOKS:
        raise ModelRetry(f"Try one of {list(BOOKS)}")
    return f"shelf {number}"


agent = Agent("openai:some-model", deps_type=Member, toolsets=[shelves.prefixed("shelves")])


@agent.instructions
def name_the_member(ctx: RunContext[Member]) -> str:
    return f"You serve {ctx.deps.name}."


@agent.tool
async def borrow(ctx: RunContext[Member], number: int) -> list[int]:
    """Borrow a book.

    Args:
        number: Its number in the catalogue.
    """
    if len(ctx.deps.loans) >= 2 and not ctx.tool_call_approved:
        raise ApprovalRequired
    ctx.deps.loans.append(number)
    return ctx.deps.loans


@agent.tool_plain
def find_book(number: int) -> dict:
    """Find a book."""
    return {"title": BOOKS[number]}


@agent.tool_plain(requires_approval=True)
def discard(number: int) -> str:
    """Discard a book."""
    return "discarded"


@agent.tool_plain(prepare=lambda ctx, definition: None)
def audit() -> str:
    """Only for staff."""
    return "audited"


def draw_cover() -> ToolReturn:
    """Show a cover."""
    return ToolReturn("A cover", content=[BinaryContent(b"abc", media_type="image/png")])


cover = Tool(draw_cover, name="cover")


def helper(text: str) -> str:
    return text


print(agent.run_sync("Is Emma in?", deps=Member()).output)
