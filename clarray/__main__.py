"""`python -m clarray` is the `clarray` command."""

import sys

from clarray.cli import main

if __name__ == "__main__":
    sys.exit(main())
