"""Times one worker against two, and measures peak memory at few seeds and at many."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FIFO = str(Path(__file__).resolve().parents[2] / "examples/fifo/bench.toml")
SHORT = [FIFO, "--test=traffic", "--cycles=1000"]
LOADS = {
    "`axi_ram`, 100 runs of 50,000 cycles": ["axi_ram", "--seeds=50"],
    "FIFO, 10,000 runs of 1,000 cycles": [*SHORT, "--seeds=10000"],
}
REPEATS = 5


def regress(out: str, arguments: list[str]) -> tuple[float, int]:
    """Gives the seconds by the wall clock, and the peak KiB of the largest process."""
    start = time.perf_counter()
    command = [sys.argv[1], "regress", *arguments, "--out", out]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed")
    return time.perf_counter() - start, usage.ru_maxrss


def main() -> None:
    """Takes the program."""
    with tempfile.TemporaryDirectory() as out:
        regress(out, [*SHORT, "--seeds=1"])
        for name, load in LOADS.items():
            pairs = [[regress(out, [*load, f"-j{jobs}"])[0] for jobs in (1, 2)] for _ in range(REPEATS)]
            one, two = (statistics.median(times) for times in zip(*pairs))
            print(f"{name}: one worker {one:.2f} s, two {two:.2f} s, {one / two:.2f} times as fast")
        for seeds in (1000, 100_000):
            seconds, peak = regress(out, [*SHORT, f"--seeds={seeds}"])
            print(f"FIFO, {seeds:,} seeds: {seconds:.1f} s, peak memory {peak / 1024:.1f} MiB")


if __name__ == "__main__":
    main()
