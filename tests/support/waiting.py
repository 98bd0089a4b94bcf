"""Wait on a condition rather than for a fixed time."""

import time


def wait_until(condition, what, timeout=90):
    """Return the first true value of `condition()`, or fail naming `what` was awaited."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(0.1)
    return value
