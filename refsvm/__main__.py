"""`python -m refsvm` is the `refsvm` command."""

import sys

from refsvm.cli import main

if __name__ == "__main__":
    sys.exit(main())
