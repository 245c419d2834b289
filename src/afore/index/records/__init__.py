"""The index of records: one SQLite database for each shelf, refreshed whenever it is read."""
