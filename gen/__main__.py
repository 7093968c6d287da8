import sys

from gen.cli import start

sys.exit(start())
