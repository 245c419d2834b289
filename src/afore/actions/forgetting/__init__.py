"""The steps of forgetting that lie outside the archive and the records."""
