"""Text files."""

import re

from _access import locate, permit, read_text, write_text

from tui_console import Context, tool


class FilesPlugin:
    """Reads and writes text files. It asks before writing, and before reading anything private."""

    title = "Files"

    @tool(
        read_only=True,
        examples=["show me the contents of README.md", "what does report.txt say?", "read the file src/main.py"],
    )
    async def read_file(self, path: str, ctx: Context) -> str:
        """Read a text file and return its contents.

        Args:
            path: The file's name or path, exactly as the user wrote it.
        """
        file = locate(path)
        await permit(ctx, read=path)
        return re.sub(r"\r\n?", "\n", read_text(file))

    @tool(examples=["write 'hello' into greeting.txt", "store this text in a file", "append 'done' to log.md"])
    async def write_file(self, path: str, text: str, ctx: Context, append: bool = False) -> str:
        """Save text to a file, replacing what it held.

        Args:
            path: The file's name or path, exactly as the user wrote it.
            text: The text to write.
            append: Add the text to the end of the file instead.
        """
        file = locate(path)
        await permit(ctx, write=path, append=append)
        write_text(file, text, append)
        return f"{'Appended' if append else 'Wrote'} {len(text)} characters to {path}."
