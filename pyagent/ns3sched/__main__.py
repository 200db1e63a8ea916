"""``python -m ns3sched``."""

import sys

from ns3sched_command import main

if __name__ == "__main__":
    sys.exit(main())
