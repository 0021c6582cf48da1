"""The immutable mixed graph, and the walks on it."""
