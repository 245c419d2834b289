"""Recording, showing, replaying and distilling experiments."""
