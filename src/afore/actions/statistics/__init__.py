"""The parts of `stats`. Each can be called alone, as the web viewer does."""
