"""The durable store of history. Unlike an index, it cannot be rebuilt."""
