import sys

from takewright.cli import main

sys.exit(main())
