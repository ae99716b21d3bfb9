"""A titled region of the screen."""

from collections.abc import Callable, Sequence

from textual import events
from textual.containers import Vertical
from textual.content import Content
from textual.style import Style
from textual.widget import Widget


class Pane(Vertical):
    """A region with a border. The focus goes to `main`, and `about` is what the help says of it."""

    ALLOW_SELECT = False

    def __init__(self, id: str, title: str, about: str, main: Widget, *children: Widget) -> None:
        super().__init__(*(children or [main]), id=id)
        self.border_title = title
        self.title = title
        self.about = about
        self.main = main
        self.scope = id
        """The scope of the keys that work in it."""
        self._hint = Content()

    def hint(self, hint: Content) -> None:
        """Show a few words in the bottom border."""
        if not hint.is_same(self._hint):
            self._hint = hint
            self.border_subtitle = hint

    def on_mouse_down(self) -> None:
        if not self.has_focus_within:
            self.screen.set_focus(self.main, scroll_visible=False)


class TabLine(Widget):
    """One line of labels, of which one is chosen."""

    ALLOW_SELECT = False

    def __init__(self, id: str, choose: Callable[[int], object]) -> None:
        super().__init__(id=id)
        self.labels: Sequence[str] = ()
        self.chosen = 0
        self._choose = choose

    def show(self, labels: Sequence[str], chosen: int) -> None:
        if (labels, chosen) != (self.labels, self.chosen):
            self.labels = labels
            self.chosen = chosen
            self.refresh()

    def render(self) -> Content:
        return Content().join(
            Content.styled(f" {label} ", "bold reverse $primary" if number == self.chosen else "$muted").stylize(
                Style.from_meta({"tab": number})
            )
            for number, label in enumerate(self.labels)
        )

    def on_click(self, event: events.Click) -> None:
        if "tab" in event.style.meta:
            self._choose(event.style.meta["tab"])
