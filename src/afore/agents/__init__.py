"""One package per agent: where its transcripts are, and how they are read."""
