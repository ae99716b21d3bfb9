"""Makes a capture's lines: a header, then one record for each frame or line of stderr, with secrets masked."""

import json
import os
import time
from typing import Literal

from tui_console.secrets.arguments import learn_and_mask
from tui_console.secrets.masking import Secrets
from tui_console.servers.client.fields import member
from tui_console.servers.client.messages import decode
from tui_console.servers.proxy.frames import ENDS, outline
from tui_console.tools.tool import Json

VERSION = 1
OPENING = b'{"capture":'
"""How every capture begins."""
EXCERPT = 2000
"""How many characters are kept of a frame that is too large."""

Side = Literal["client", "server", "proxy", "stderr"]


class Records:
    def __init__(self, session: str, about: Json, secrets: Secrets) -> None:
        self._session = session
        self._about = {"time": time.time(), "pid": os.getpid()} | about
        self._secrets = secrets
        self._schemas: dict[str, Json] = {}
        """The schemas that declare a password, by their tool's name; the latest form's is under ""."""

    def header(self) -> bytes:
        return _line({"capture": VERSION, "session": self._session} | self._secrets.mask(self._about, "file"))

    def of_gap(self, count: int) -> bytes:
        return _line({"session": self._session, "time": time.time(), "dropped": count})

    def of_line(self, when: float, side: Side, line: bytes, whole_size: int) -> bytes:
        """Make the records of a line. With a `whole_size`, `line` is only the two ends of the frame."""
        record: Json = {"session": self._session, "time": round(when, 4), "from": side}
        if whole_size:
            start = self._secrets.mask(line[:ENDS].decode(errors="replace"), "file")[:EXCERPT]
            ends = self._secrets.mask(outline(line, line), "file")
            return _line(record | {"frame": ends, "bytes": whole_size, "text": start})
        if side == "stderr":
            return self._text(record, line.decode(errors="replace").rstrip("\r\n"))
        decoded = decode(line)
        lines = [self._text(record, decoded.stray)] if decoded.stray else []
        flaws = {"flaws": self._secrets.mask(list(decoded.flaws), "file")} if decoded.flaws else {}
        for message in decoded.messages:
            frame = self._from_client(message) if side == "client" else self._from_server(message)
            lines.append(_line(record | {"frame": self._secrets.mask(frame, "file")} | flaws))
        return b"".join(lines)

    def _text(self, record: Json, text: str) -> bytes:
        return _line(record | {"text": self._secrets.mask(text, "file")})

    def _from_client(self, message: Json) -> Json:
        """Learn the secrets among a call's arguments or a form's answers, which the server may repeat."""
        if "client" not in self._about and (client := client_of(message)):
            self._about["client"] = client
        for outer, inner in (("params", "arguments"), ("params", "inputResponses"), ("result", "content")):
            if isinstance(values := member(message, outer, inner), dict):
                declared = self._passwords(values, str(member(message, "params", "name") or ""))
                hidden = learn_and_mask(self._secrets, values, declared, is_told=True)
                message = message | {outer: message[outer] | {inner: hidden}}
        return message

    def _from_server(self, message: Json) -> Json:
        tools = member(message, "result", "tools")
        schemas = {str(member(t, "name")): member(t, "inputSchema") for t in tools} if isinstance(tools, list) else {}
        if form := member(message, "params", "requestedSchema"):
            schemas[""] = form
        self._schemas |= {name: schema for name, schema in schemas.items() if '"password"' in json.dumps(schema)}
        return message

    def _passwords(self, values: Json, tool: str) -> list[str]:
        if not isinstance(schema := self._schemas.get(tool), dict):
            return []
        from tui_console.tools.schema import passwords

        return list(passwords(values, schema))


def client_of(message: Json) -> str:
    """Return the name that a client gives itself in a request, if it does."""
    params = message.get("params")
    about = member(params, "clientInfo") or member(params, "_meta", "io.modelcontextprotocol/clientInfo")
    return str(member(about, "title") or member(about, "name") or "")


def _line(record: Json) -> bytes:
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"
