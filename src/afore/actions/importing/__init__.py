"""The steps of importing another tool's store as records."""
