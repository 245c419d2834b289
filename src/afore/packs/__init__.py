"""Packs: which records a task gets, in what order, within a budget. Nothing here reads a file."""
