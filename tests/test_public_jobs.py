"""The public jobs, against what their raw events show."""

import subprocess
import sys

import pytest

from harness import BINARY, SHARED, shared

JOBS = sorted({path.parent.name for path in SHARED.glob("data/jobs/*/expect*.json")})


@pytest.mark.parametrize("name", JOBS or ["absent"])
def test_a_job_gives_what_is_expected_of_it(name):
    command = [sys.executable, shared("tools/check_jobs.py"), BINARY, shared("data/jobs") / name]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.stdout.strip() == f"{name}: ok"
