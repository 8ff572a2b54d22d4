"""The `c4` command. `commands/` has a module for each subcommand."""
