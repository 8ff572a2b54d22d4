"""Running one of our modules in another interpreter."""

import sys


def module_command(module: str) -> tuple[str, ...]:
    """Like `python -m`, which would prefer an unbuilt checkout in the current folder."""
    run = f"import runpy; runpy.run_module({module!r}, run_name='__main__')"
    return sys.executable, "-c", f"import sys; sys.path[:] = filter(None, sys.path); {run}"
