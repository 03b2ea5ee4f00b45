"""Runs the exporter as `python -m ferry_export`."""

import sys

from .command import main

sys.exit(main())
