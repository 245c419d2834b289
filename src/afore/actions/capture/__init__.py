"""The steps by which transcripts reach the archive and its index."""
