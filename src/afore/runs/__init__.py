"""Experiments: trees of scored attempts, their files, and replay under a policy."""
