"""One engine doing one workload, in a folder and with a home of its own."""

import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from workloads import APPLY, Workload


class Trial:
    def __init__(self, engine: Path, workload: Workload, size: int, base: Path, settings: dict[str, str]) -> None:
        self.engine, self.workload, self.size = engine, workload, size
        self.folder = Path(tempfile.mkdtemp(dir=base))
        self.home = self.folder / "home"
        workload.write(self.folder, size)
        self.home.mkdir()
        self.env = {**settings, "PATH": os.environ["PATH"], "HOME": str(self.home), "TF_VAR_size": str(size)}
        self.times: list[float] = []
        self.megabytes = 0.0
        self.call(["init"], "", may_fail=workload.fails)
        if workload.applied:
            self.call(APPLY, "Apply complete")
        self.call(list(workload.before or ["validate"]), "", may_fail=workload.fails)

    def call(self, command: list[str], expected: str, operands: Sequence[str] = (), may_fail: bool = False) -> tuple[float, float]:
        """Returns the wall time in seconds, and the peak memory of the largest process in megabytes."""
        with tempfile.TemporaryFile() as output:
            start = time.perf_counter()
            child = subprocess.Popen(
                [self.engine, *command, "-no-color", *operands],
                cwd=self.folder,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - start
            # A child's peak starts at its parent's, so this process must stay small.
            output.seek(max(0, output.tell() - 65536))
            ending = output.read().decode(errors="replace")
        if (status and not may_fail) or not re.search(expected, ending):
            sys.exit(f"{ending[-1500:]}\n{self.engine} {command[0]} failed, or did not print {expected!r}")
        return seconds, usage.ru_maxrss / 1024

    def measure(self, cold: bool = False, options: Sequence[str] = ()) -> None:
        if not self.workload.applied:
            for state in self.folder.glob("terraform.tfstate*"):
                state.unlink()
        if cold:
            shutil.rmtree(self.home / ".cache", ignore_errors=True)
        workload, size, installing = self.workload, self.size, 0.0
        if workload.fresh:
            shutil.rmtree(self.folder / ".terraform")
            shutil.rmtree(self.home)
            self.home.mkdir()
            installing, _ = self.call(["init"], "")
        command = [*workload.command, *options]
        seconds, megabytes = self.call(command, workload.expected(size), workload.operands(size), workload.fails)
        self.times.append(installing + seconds)
        self.megabytes = max(self.megabytes, megabytes)

    @property
    def seconds(self) -> float:
        return statistics.median(self.times)

    def __str__(self) -> str:
        return f"{self.seconds:.3f} s, {self.megabytes:.0f} MB"
