"""The plugin that these tests check, and ways to run scenarios on it."""

from tests.support import write
from tui_console.checks.scenarios.running.options import RunOptions
from tui_console.checks.scenarios.running.suite import run_suite
from tui_console.config.options import Options

SHOP = '''
import time
import uuid
from datetime import datetime
from pathlib import Path

from tui_console import Context, tool

PRICES = {"apple": 3, "pear": 4}


class ShopPlugin:
    def __init__(self):
        self.cart = []

    @tool
    def add_item(self, item: str, amount: int = 1, note: str | None = None) -> dict:
        """Add an item to the cart."""
        print("adding", item)
        self.cart += [item] * amount
        return {"items": len(self.cart), "price": PRICES[item]}

    @tool
    def show_cart(self) -> str:
        """Show what the cart holds."""
        return "Cart: " + ", ".join(self.cart)

    @tool(destructive=True)
    def checkout(self, card: str = "visa") -> str:
        """Pay for the order."""
        Path("paid").write_text(card)
        return "Paid."

    @tool
    async def cancel_order(self, ctx: Context) -> str:
        """Cancel the last order."""
        if not await ctx.confirm("Really?"):
            return "Kept."
        Path("cancelled").touch()
        return "Cancelled."

    @tool
    async def slogan(self, item: str, ctx: Context) -> str:
        """Write an advertisement."""
        return (await ctx.ask_model(f"Praise the {item}.")).upper()

    @tool
    def receipt(self) -> str:
        """Print a receipt."""
        return f"Receipt {uuid.uuid4()} (shop since 1999-01-01)\\nat {datetime.now().isoformat()} in {Path.cwd()}"

    @tool
    def queue(self) -> None:
        """Stand in line."""
        time.sleep(600)
'''


def open_shop(folder, *edits):
    """Write plugins/shop.py, with each pair of old and new text applied."""
    text = SHOP
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    return write(folder / "plugins/shop.py", text)


async def run_all(folder, **plan):
    options = Options(folder, **{key: plan.pop(key) for key in ("api_base", "only") if key in plan})
    return await run_suite(RunOptions(options, **plan), lambda done, total: None)


def messages(report):
    return [run.message for run in report.failed]
