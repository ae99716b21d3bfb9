from fastmcp import Context, FastMCP
from library import BOOKS

shelves = FastMCP("shelves")
mcp = FastMCP("library")


@shelves.tool
def locate(number: int) -> str:
    """Find a book's shelf."""
    return f"shelf {number}"


@mcp.tool(name="find", annotations={"readOnlyHint": True})
async def find_book(number: int, ctx: Context) -> str:
    """Find a book."""
    print("looking")
    await ctx.report_progress(1, 2)
    return BOOKS[number]


@mcp.resource("library://hours")
def hours() -> str:
    return "9 to 5"


def helper(text: str) -> str:
    return text


mcp.mount(shelves, namespace="shelves")
mcp.run()
