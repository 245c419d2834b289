"""Benchmarks. Each runs in scratch homes, through the public API or the command line."""
