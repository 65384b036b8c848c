"""`python -m faultlens`."""

import sys

# Python has put the current folder first, where a project's argparse.py would be run as ours.
if not sys.flags.safe_path:
    del sys.path[0]

from faultlens.cli.main import main

sys.exit(main())
