"""Keeps the vectors of tools' descriptions on disk, as making them takes seconds for a large catalogue."""

import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path

MAX_VECTORS = 25_000
"""Enough for 5,000 tools and their examples. The oldest go first."""


def through_cache(path: Path, model: str, texts: Sequence[str], encode: Callable[[str], bytes]) -> list[bytes]:
    """Gives each text's vector. A cache that is damaged, busy or read-only costs only time."""
    keys = [hashlib.sha256(ascii((model, text)).encode()).digest() for text in texts]
    found: dict[bytes, bytes] = {}
    with suppress(sqlite3.Error, OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=1)) as store, store:
            store.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
            found |= store.execute(f"SELECT * FROM vectors WHERE key IN ({','.join('?' * len(keys))})", keys).fetchall()
            if new := {key: encode(text) for key, text in zip(keys, texts, strict=True) if key not in found}:
                found |= new
                store.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", new.items())
                store.execute("DELETE FROM vectors WHERE rowid <= last_insert_rowid() - ?", [MAX_VECTORS])
    return [found.get(key) or encode(text) for key, text in zip(keys, texts, strict=True)]
