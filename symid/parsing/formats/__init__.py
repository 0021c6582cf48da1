"""Readers for the graph files of other tools. Each is imported only when its format is met."""
