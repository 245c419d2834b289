"""The parts of a pack that `context` and the hooks share. They load no history and no parser."""
