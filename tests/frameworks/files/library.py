from dataclasses import dataclass, field

BOOKS = {1: "Emma", 2: "Ulysses"}


@dataclass
class Member:
    name: str = "Ada"
    loans: list[int] = field(default_factory=list)


async def guest():
    return Member("Guest")
