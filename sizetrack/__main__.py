import sys

from sizetrack.cli import main

sys.exit(main())
