"""Where a file came from and what became of it: the joins of history, work tree and git."""
