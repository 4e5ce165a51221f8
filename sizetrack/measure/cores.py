"""How measuring shares the processor among its threads."""

import os

# For `sys.setswitchinterval`. A codec's thread wants the interpreter back every 100 kB, and by
# default would wait 5 ms for it whenever another thread is building tables.
SWITCH_SECONDS = 0.0002

_MOST_CORES = 8


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_CORES)
