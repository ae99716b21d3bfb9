"""A plugin with poor descriptions, and a model that chooses by the words in them."""

import json
import re

from tests.endpoints import Answer
from tests.support import write

PLUGIN = '''
    from pathlib import Path

    from tui_console import tool

    @tool
    def get_order(order_id: int):
        """Does a lookup."""
        Path("ran").touch()

    @tool
    def refund(order_id: int):
        """Handles the customer's
        order."""
        Path("ran").touch()
'''
CASES = """
    plugins = ["shop.py"]

    [[case]]
    say = ["where is order 7?", "where is parcel 7?", "where is my number 7?", "where is purchase 7?"]
    tool = "shop.get_order"
    arguments = { order_id = 7 }

    [[case]]
    say = ["repay order 8", "repay order 9"]
    tool = "refund"

    [[case]]
    say = ["thanks!", "hello"]
"""


def open_shop(cases=CASES):
    write("shop.py", PLUGIN)
    return write("shop.eval.toml", cases)


def by_words(body):
    """Calls the tool whose description shares most words with the sentence, and none if none shares any."""
    said = body["messages"][-1]["content"]

    def shared(function):
        return len(set(re.findall(r"\w+", said)) & set(re.findall(r"\w+", function["description"].lower())))

    best = max((tool["function"] for tool in body["tools"]), key=shared)
    number = re.search(r"\d+", said)
    return Answer(calls=[(best["name"], json.dumps({"order_id": number and number[0]}))]) if shared(best) else "Hello."
