"""One module for each `c4` command, imported only when it is run."""
