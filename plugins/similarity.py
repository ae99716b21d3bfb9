"""How close two texts are in meaning."""

from tui_console import Context, ToolError, tool


class SimilarityPlugin:
    """Compares texts by their embeddings."""

    title = "Similarity"

    @tool(
        read_only=True,
        examples=["compare 'I am hungry' with 'I need food'", "do 'car' and 'automobile' mean the same?"],
    )
    async def compare_texts(self, first: str, second: str, ctx: Context) -> float:
        """Measure how similar two texts are in meaning: 1 is the same, and around 0 is unrelated.

        Args:
            first: One text.
            second: The text to compare it with.
        """
        if not first.strip() or not second.strip():
            raise ToolError("Both texts need some words.")
        one, other = await ctx.embed([first, second])
        return round(sum(a * b for a, b in zip(one, other, strict=True)), 3)
