"""One module per use case, each returning plain data. `afore.api` names the public ones."""
