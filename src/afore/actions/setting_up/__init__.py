"""The steps of `setup`: where to wire, what to change in each file, and how to take it back."""
