from typing import Literal

from pydantic import BaseModel, Field

from tui_console import Context, ToolError, tool


class LibraryPluginConfig(BaseModel):
    days: int = 7


class Reader(BaseModel):
    name: str = Field(description="As on the card.")
    age: int | None = None


class LibraryPlugin:
    def __init__(self, config: LibraryPluginConfig):
        self.config = config

    @tool
    def find_book(self, title: str, shelf: Literal["new", "old"] = "new") -> dict:
        """Find a book by its title.

        Args:
            title: The whole title.
            shelf: Where to look.
        """
        print("looking for", title)
        if title != "Emma":
            raise ToolError(f"No book is called {title}.")
        return {"title": title, "days": self.config.days}

    @tool(destructive=True)
    def lend_book(self, title: str, reader: Reader) -> str:
        """Lend a book to a reader."""
        return f"{reader.name} has {title}."

    @tool
    async def blurb(self, title: str, ctx: Context) -> str:
        """Write a line for a book's cover."""
        return await ctx.ask_model(f"Praise {title}.")

    @tool
    def shred(self) -> str:
        """Shred the old catalogue."""
        return "Shredded."
