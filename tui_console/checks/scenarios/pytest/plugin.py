"""The entry point that an editable install made before the plugin moved still names."""

from tui_console.checks.pytest.plugin import *  # noqa: F403
