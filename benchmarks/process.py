"""Run one of the product's commands as a user would, and time it from outside."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.simulator import Simulator
from bookcrew.model.providers import PROVIDERS

ROOT = Path(__file__).parents[1]


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def timed(server: Simulator | None, script: str, *arguments: object, may_stop: bool = False) -> Timing:
    # Empty values, so that no .env can point a benchmark at a provider that bills.
    environment = dict(os.environ) | {
        f"{name.upper()}_{part}": "" for name in PROVIDERS for part in ("API_KEY", "BASE_URL")
    }
    environment |= server.environment if server else {}
    command = [sys.executable, str(ROOT / script), *map(str, arguments)]
    with tempfile.TemporaryFile("w+", encoding="utf-8") as output:
        started = time.monotonic()
        process = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
        megabytes = 0.0
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            megabytes = max(megabytes, _peak_megabytes(process.pid))
            time.sleep(0.01)
        seconds = time.monotonic() - started
        process.returncode, usage = os.waitstatus_to_exitcode(ended[1]), ended[2]
        if process.returncode > may_stop or process.returncode < 0:
            output.seek(0)
            sys.exit(f"{' '.join(command)} exited {process.returncode}:\n{output.read()[-2000:]}")
    return Timing(seconds, usage.ru_utime + usage.ru_stime, megabytes)


def _peak_megabytes(pid: int) -> float:
    """From Linux's /proc, since the peak that wait4 gives includes the memory of the parent."""
    status = Path(f"/proc/{pid}/status")
    _, _, peak = (status.read_text() if status.exists() else "").partition("VmHWM:")
    return int(peak.split()[0]) / 1024 if peak else 0.0
