"""Expressions and graphs as text, LaTeX, code and pictures."""
