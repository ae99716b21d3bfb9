"""Scores features by the weights in weights.json, which `python -m benchmarks.fit` writes."""

import json
from pathlib import Path

Features = dict[str, float]

FILE = Path(__file__).with_name("weights.json")
WEIGHTS: dict[str, Features] = json.loads(FILE.read_text(encoding="utf-8"))
"""The tables: "values" fills parameters, "words" and "embeddings" choose a tool, and below 0 "asking" asks first."""


def weigh(features: Features, table: str = "values") -> float:
    weights = WEIGHTS[table]
    return sum(weights.get(name, 0.0) * value for name, value in features.items())
