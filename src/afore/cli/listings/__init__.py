"""The subcommands of `afore list`."""
