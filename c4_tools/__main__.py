"""`python -m c4_tools` is `c4`."""

import sys

from c4_tools.cli import main

sys.exit(main())
