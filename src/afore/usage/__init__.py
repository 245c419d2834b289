"""How memory is used on this machine: searches, feedback and snapshots. None of it is in git."""
