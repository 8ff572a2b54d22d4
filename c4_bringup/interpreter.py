"""Builds the command line that runs one of our modules in a new Python process."""

import sys


def module_command(module: str) -> tuple[str, ...]:
    """The command that runs a module as `python -m` does, but not from the current folder.

    That folder may be an unbuilt checkout, which would hide the installed package.
    """
    drop_current_folder = "import sys; sys.path[:] = filter(None, sys.path)"
    run_module = f"import runpy; runpy.run_module({module!r}, run_name='__main__')"
    return sys.executable, "-c", f"{drop_current_folder}; {run_module}"
