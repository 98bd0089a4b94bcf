"""The subcommands, apart from `evaluate`."""
