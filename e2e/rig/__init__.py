"""Runs a real client in a scratch home, on a network that has only the mock model."""
