import sys

from gpupc.cli.main import main

sys.exit(main())
