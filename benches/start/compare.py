"""Times a new small design to its first result, beside `verilator --build`, and a cached start.

Usage: compare.py PINWRIGHT. Each figure is the median of five, and counts all child processes.
Pinwright has Verilator's runtime in its cache, as it does after its first design.
"""

import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROUNDS = 5


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(folder: Path, *commands: list[str]) -> tuple[float, float]:
    """The CPU and wall-clock seconds that the commands take."""
    cpu, wall = cpu_seconds(), time.perf_counter()
    for command in commands:
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return cpu_seconds() - cpu, time.perf_counter() - wall


def stock_build() -> list[str]:
    """Stock flags on all cores, with the system's compiler and no compiler cache."""
    compiler = os.environ.get("CXX", "c++")
    make_flags = f"CXX={compiler} LINK={compiler} AR=ar OBJCACHE="
    verilator = os.environ.get("VERILATOR", "verilator")
    options = ["--cc", "--exe", "--build", "-j", "0", "-O3", "-MAKEFLAGS", make_flags]
    return [verilator, *options, "fifo.sv", str(HERE / "main.cpp")]


def main() -> None:
    run = [str(Path(sys.argv[1]).resolve()), "run", "bench.toml", "--cycles", "5000"]
    times: dict[str, list[tuple[float, float]]] = {"stock": [], "new": [], "cached": []}
    for warm_up in [True] + ROUNDS * [False]:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            shutil.copytree(HERE.parents[1] / "examples/fifo", folder, dirs_exist_ok=True)
            with (folder / "fifo.sv").open("a") as source:
                source.write(f"// {uuid.uuid4()}\n")
            if warm_up:
                timed(folder, run)
                continue
            times["new"].append(timed(folder, run))
            times["cached"].append(timed(folder, run))
            times["stock"].append(timed(folder, stock_build(), ["obj_dir/Vfifo"]))

    median = {row: [statistics.median(kind) for kind in zip(*all_)] for row, all_ in times.items()}
    print(f"{'':32}{'CPU s':>8}{'wall s':>8}")
    for row, label in [
        ("stock", "verilator --build, and its run"),
        ("new", "pinwright run, a new design"),
        ("cached", "pinwright run, cached"),
    ]:
        print(f"{label:32}{median[row][0]:8.3f}{median[row][1]:8.3f}")
    cpu, wall = (stock / ours for stock, ours in zip(median["stock"], median["new"]))
    print(f"{'times sooner':32}{cpu:8.1f}{wall:8.1f}")


if __name__ == "__main__":
    main()
