"""The clock that work is timed by."""

import sys
import time

# Seconds of this thread's processor time. Windows counts that in steps of 16 ms, so there it is real time.
work_clock = time.perf_counter if sys.platform == "win32" else time.thread_time
