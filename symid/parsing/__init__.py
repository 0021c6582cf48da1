"""Text to graphs, queries and formulas, with messages that point at the mistake."""
