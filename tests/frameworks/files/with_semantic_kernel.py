from typing import Annotated

from library import BOOKS, Member
from semantic_kernel import Kernel
from semantic_kernel.functions import kernel_function

FromKernel = Annotated[Kernel, {"include_in_function_choices": False}]


class Place:
    floor: Annotated[int, "Counted from the street"]

    def __init__(self, floor):
        self.floor = floor


class BooksPlugin:
    @kernel_function(name="find", description="Find a book.")
    def find_book(self, number: Annotated[int, "Its number"], kernel: FromKernel) -> dict:
        return {"title": BOOKS[number], "kernel": type(kernel).__name__}

    @kernel_function
    async def shelve(self, place: Place) -> str:
        """Put a book back."""
        return f"floor {place.floor}"

    def helper(self): ...


class LoansPlugin:
    def __init__(self, member: Member):
        self.member = member

    @kernel_function(description="Name the member.")
    def who(self) -> str:
        return self.member.name


def make_loans():
    return LoansPlugin(Member("Bo"))
