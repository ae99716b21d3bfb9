"""The inspector: a list of calls or of tests, above the details of whatever is chosen."""

from textual.content import Content

from tui_console.ui.events import Emit, TabChosen
from tui_console.ui.keys import clickable
from tui_console.ui.lines.rows import RowView
from tui_console.ui.lines.tree import TreeView
from tui_console.ui.panes.pane import Pane, TabLine

ABOUT_CALLS = (
    "Every call, under the turn that made it. Enter on a turn shows its requests to the model. "
    "In the details below, Enter folds and unfolds."
)
ABOUT_TESTS = "The scenarios in this folder, and your tools that have none. Enter on a failure goes to its calls."
ROOMY = 38
"""From this width on, the title has room for the pane's own name."""


class InspectorPane(Pane):
    def __init__(self, emit: Emit) -> None:
        self.calls = RowView(emit=emit, tail=True, id="calls")
        self.tests = RowView(emit=emit, id="tests")
        self.tabs = TabLine("tabs", lambda number: emit(TabChosen(number)))
        self.details = TreeView(emit=emit, id="details")
        super().__init__(
            "inspector", "Inspector", ABOUT_CALLS, self.calls, self.calls, self.tests, self.tabs, self.details
        )
        self._verdict = Content()
        self.turn_to(self.calls)

    def on_resize(self) -> None:
        self._draw_title()

    def turn_to(self, view: RowView) -> None:
        """Show the calls or the tests."""
        self.main = view
        self.scope = "inspector" if view is self.calls else "tests"
        self.about = ABOUT_CALLS if view is self.calls else ABOUT_TESTS
        self.calls.display = view is self.calls
        self.tests.display = view is self.tests
        self._draw_title()

    def show_verdict(self, verdict: Content) -> None:
        """Say in the title how the tests stand. A new title repaints the whole pane."""
        if not verdict.is_same(self._verdict):
            self._verdict = verdict
            self._draw_title()

    def _draw_title(self) -> None:
        def tab(label: str, view: RowView, action: str) -> Content:
            return clickable(
                Content.styled(label, "bold $foreground" if view is self.main else "not bold $muted"), action
            )

        self.border_title = Content.assemble(
            "" if 0 < self.outer_size.width < ROOMY else Content.assemble(self.title, (" ─ ", "not bold $line")),
            tab("Calls", self.calls, "go_to_inspector"),
            (" │ ", "not bold $line"),
            tab("Tests", self.tests, "go_to_tests"),
            self._verdict,
        )
