"""One module per command. `cli.main` lists them, and imports only the one that runs."""
