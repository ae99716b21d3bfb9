"""Ranks tools by words and embeddings, for the built-in model, shortlists and lint."""
