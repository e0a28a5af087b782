"""`python -m explorer` is the `hmax-explorer` command."""

import sys
from pathlib import Path

if __name__ == "__main__":
    if not sys.flags.safe_path:  # It is the working folder, which may hold a `core` of its own.
        sys.path[0] = str(Path(__file__).parents[1])
    from explorer.cli import main

    sys.exit(main())
