"""Readers of other tools' stores. Each yields what it finds and what it could not use."""
