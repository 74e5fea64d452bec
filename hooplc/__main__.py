import sys

from hooplc.cli import main

sys.exit(main())
