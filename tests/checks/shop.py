"""The plugin that these tests check, and ways to run scenarios on it."""

import sys
from pathlib import Path

from tests.support import write
from tui_console.checks.functions import all_functions
from tui_console.checks.scenarios.format.discovery import find
from tui_console.checks.scenarios.format.scenario import load_all
from tui_console.checks.scenarios.running.consoles import Consoles
from tui_console.checks.scenarios.running.jobs import run_jobs
from tui_console.checks.scenarios.running.options import RunOptions
from tui_console.checks.scenarios.running.report import Report
from tui_console.config.options import Options

LAX = f'"{sys.executable}" "{Path(__file__).with_name("lax.py")}"'
"""The command of a server that checks nothing."""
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
    plan, consoles = RunOptions(options, **plan), Consoles(4, all_functions)
    jobs = [(scenario, model) for scenario in load_all(find([folder])) for model in plan.contenders]
    try:
        return Report([run for runs in await run_jobs(jobs, plan, consoles) for run in runs], plan.min_pass)
    finally:
        await consoles.close()


def messages(report):
    return [run.message for run in report.failed]
