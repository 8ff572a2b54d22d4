"""`python -m c4_bringup` is `c4`."""

import sys

from c4_bringup.cli import main

sys.exit(main())
