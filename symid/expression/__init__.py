"""Immutable queries and formulas."""
