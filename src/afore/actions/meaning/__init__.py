"""Search by meaning, as actions use it. Only `opening` is loaded while it is off."""
