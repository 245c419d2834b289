"""The parts of a search: one module for each source of hits."""
