import os
import subprocess
import sys
from pathlib import Path


def test_the_parsers_survive_mutated_input_with_bounds_checked(tmp_path):
    checked = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "tests.support.fuzz", "1", "400"]
    done = subprocess.run(
        command, env=checked, cwd=Path(__file__).parent.parent, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
