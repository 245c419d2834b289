"""One module per use case, each returning plain data. This is the Python API."""
