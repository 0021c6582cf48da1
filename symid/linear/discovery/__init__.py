"""Graphs learned from data. Nothing here imports sympy."""
