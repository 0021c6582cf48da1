"""Benchmarks. `python -m benchmarks` runs them all; docs/benchmarks.md holds today's figures."""
