"""How fast afore is, beside its peers in the same run."""
