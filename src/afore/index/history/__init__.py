"""The index of history: tantivy, following the archive from a watermark."""
