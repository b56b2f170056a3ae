import sys

from hdrobust.cli import main

sys.exit(main())
