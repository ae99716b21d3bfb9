from library import BOOKS
from smolagents import OpenAIModel, Tool, ToolCallingAgent, tool


@tool
def find_book(number: int, edition: str | None = None) -> dict:
    """Find a book.

    Args:
        number: Its number in the catalogue.
        edition: Which edition.
    """
    return {"title": BOOKS[number]}


class Count(Tool):
    name = "count"
    description = "Count the books."
    inputs = {}  # noqa: RUF012
    output_type = "integer"

    def setup(self):
        self.books = BOOKS
        super().setup()

    async def forward(self):
        return len(self.books)


class Shelf(Tool):
    name = "shelf"
    description = "Find a book's shelf."
    inputs = {"number": {"type": "integer", "description": "Its number"}}  # noqa: RUF012
    output_type = "string"

    def __init__(self, floor):
        super().__init__()
        self.floor = floor

    def forward(self, number):
        return f"{self.floor} {number}"


class Basement(Tool):
    def __init__(self, key): ...


def helper(text: str) -> str:
    return text


agent = ToolCallingAgent(tools=[find_book, Shelf("attic")], model=OpenAIModel("some-model"))
