"""The share of a learning run's CPU time that tuning takes.

python -m benchmarks.tuning CORPUS [--set KEY=VALUE]...
"""

import os
import sys
import time

from termsieve.daemon.cli import app
from termsieve.models.tuning.tuner import Tuner


def main() -> None:
    take, spent = Tuner._take, []

    def timed(*arguments) -> None:
        start = time.process_time()
        take(*arguments)
        spent.append(time.process_time() - start)

    Tuner._take = timed
    app(["run", "--output", os.devnull, "--input", *sys.argv[1:]], standalone_mode=False)
    print(f"{sum(spent) / time.process_time():.0%} of {time.process_time():.1f} CPU-seconds")


if __name__ == "__main__":
    main()
