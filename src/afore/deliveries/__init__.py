"""The delivery log: what hooks sent to each context, and why or why not."""
