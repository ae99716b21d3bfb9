"""The one limit on how deeply outside data may nest, which keeps recursive code within Python's stack."""

from typing import Any

MAX_DEPTH = 64
"""How many levels of objects and arrays a value may have. A file that holds such values may add its own levels."""
TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep"


def depth(value: Any) -> int:
    """Count the levels of objects and arrays in a value, without recursion."""
    levels = 0
    layer = [value]
    while layer := [node for node in layer if isinstance(node, dict | list)]:
        levels += 1
        layer = [child for node in layer for child in (node.values() if isinstance(node, dict) else node)]
    return levels
