"""What writes the project's generated files. `make generated` runs all of it."""
