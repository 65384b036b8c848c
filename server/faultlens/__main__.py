"""`python -m faultlens`."""

import sys

from faultlens.cli.main import main

sys.exit(main())
