"""One module for each subcommand, named after it, that defines `command`."""
