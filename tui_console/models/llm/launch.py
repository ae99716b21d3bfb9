"""The process that litellm runs in. Quick to import, so that it can start before anything else does."""

import asyncio
import os
import sys
from collections import deque
from contextlib import suppress
from typing import Any

from tui_console.base.errors import UserError
from tui_console.base.files import read_toml
from tui_console.config import trust
from tui_console.config.options import Options
from tui_console.config.variables import expand, read_environment
from tui_console.models.providers.known import keyed_model
from tui_console.process.channel import Channel, ChannelClosedError, Emit, RemoteError
from tui_console.process.child import Child, describe_exit
from tui_console.secrets.settings import without_secrets

QUIET = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_OFFLINE_MODE": "true", "LITELLM_MODE": "PRODUCTION"}
"""Keeps litellm from fetching price lists and tokenizers, and from reading a .env of its own choosing."""


class ProcessError(Exception):
    """The process ended, or could not do what it was asked."""


class ModelProcess:
    """Starts when it is needed, and again after it has died. It ends when our end of its pipe closes."""

    def __init__(self) -> None:
        self.child: Child | None = None
        self._channel: Channel | None = None
        self._last_words: deque[str] = deque(maxlen=3)
        self._silence: asyncio.Future[None]

    def launch(self) -> Child:
        if self.child is None or (self._channel and self._channel.closed.done()):
            self.kill()
            # -P, or a litellm.py in the working folder would run, trusted or not.
            command = [sys.executable, "-P", "-m", "tui_console.models.llm.worker"]
            self.child = Child(command, without_secrets(os.environ) | QUIET | {"PYDANTIC_DISABLE_PLUGINS": "1"})
        return self.child

    async def request(self, method: str, params: Any = None, on_event: Emit | None = None) -> Any:
        child = self.launch()
        if self._channel is None:
            self._channel = Channel(child.stdout, child.stdin)
            self._last_words.clear()
            self._silence = child.follow_stderr(self._last_words.append)
        silence = self._silence
        try:
            return await self._channel.request(method, params, on_event)
        except (RemoteError, ValueError) as error:
            raise ProcessError(str(error)) from error
        except ChannelClosedError as error:
            status = await child.wait()
            await asyncio.wait([silence], timeout=1)
            words = list(self._last_words) if status > 0 else []
            cause = f"The model's process {describe_exit(status)}. It starts again with the next message."
            raise ProcessError("\n".join([cause, *words])) from error

    def kill(self) -> None:
        if self.child:
            self.child.kill()
            if self._channel is None:
                for pipe in (self.child.stdin, self.child.stdout, self.child.stderr):
                    pipe.close()
        self.child = self._channel = None


def prelaunch(options: Options) -> ModelProcess:
    """A process that is already starting if a provider will evidently be used."""
    process = ModelProcess()
    with suppress(UserError, AttributeError, OSError):  # bad settings are reported once they are read in full
        if _uses_provider(options):
            process.launch()
    return process


def _uses_provider(options: Options) -> bool:
    name = options.model
    if name in (None, "auto"):
        path, env = trust.config_path(options), read_environment(options)
        tables = read_toml(path) if path.exists() else {}
        model, role = tables.get("model", {}), tables.get("roles", {}).get(options.role, {})
        name = name or expand(role.get("model") or model.get("name", "auto"), env, "model.name")
        if name == "auto":
            return bool(options.api_base or model.get("api_base") or keyed_model(env))
    return name != "builtin"
