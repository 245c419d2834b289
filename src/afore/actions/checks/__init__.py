"""The rules of `afore check`: one module for each family, listed in `families`."""
