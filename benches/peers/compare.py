"""Times Pinwright beside hand-written benches, on the same RTL and the same Verilator.

Usage: compare.py [fifo] [axi_ram] [switch] [crossbar] [coverage] [scaling]; by default all.
Each figure is the median CPU time of whole processes, from rounds that take the contenders in turn.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import contenders
from contenders import Command, Contender
from designs import DESIGNS, ROOT, Design

ROUNDS = int(os.environ.get("ROUNDS", "5"))
SEEDS, SEED_CYCLES = 200, 20_000


@dataclass
class Timing:
    seconds: float
    peak_kib: int
    # What the bench printed as JSON, if it passed.
    result: dict[str, Any] | None


def timed(command: Command) -> Timing:
    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = cpu()
    process = subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    )
    assert process.stdout
    lines = [line for line in process.stdout if line.startswith("{")]
    _, status, usage = os.wait4(process.pid, 0)
    result = json.loads(lines[-1]) if lines and status == 0 else None
    return Timing(cpu() - before, usage.ru_maxrss, result)


def passing(command: Command) -> tuple[Timing, dict[str, Any]]:
    timing = timed(command)
    if timing.result is None:
        raise SystemExit(f"this failed on a correct design: {subprocess.list2cmdline(command)}")
    return timing, timing.result


def lineup(design: Design, newest: bool) -> dict[str, Contender]:
    """marlin and cocotb need a newer Verilator than 5.006."""
    names: dict[str, Contender] = {"Pinwright, bench file": contenders.pinwright}
    names |= {"C++, stock flags": contenders.stock, "C++, -O3": contenders.tuned}
    if design.name == "switch":
        names["bare loop, stock flags"] = contenders.playback(is_tuned=False)
        names["bare loop, -O3"] = contenders.playback(is_tuned=True)
    if design.name == "fifo":
        names["C++ in full, stock"] = contenders.in_full(is_tuned=False)
        names["C++ in full, -O3"] = contenders.in_full(is_tuned=True)
        names["Pinwright, from Rust"] = contenders.from_rust
        names |= {"marlin": contenders.marlin} if newest else {}
    if design.name in ("fifo", "axi_ram") and newest:
        names["cocotb"] = contenders.cocotb
    return names


def race(design: Design, work: Path, newest: bool) -> None:
    bench, faulty = design.unpack(work, faulty=False), design.unpack(work, faulty=True)
    commands = {name: make(bench, design.cycles) for name, make in lineup(design, newest).items()}
    for name, make in lineup(design, newest).items():
        # These check nothing, share their code with another, or have their design built in.
        is_exempt = any(part in name for part in ("bare loop", "-O3", "from Rust"))
        if not is_exempt and timed(make(faulty, design.cycles)).result is not None:
            raise SystemExit(f"{name} missed the fault that is planted in {design.name}")
    results = {name: passing(command)[1] for name, command in commands.items()}
    rounds = [[passing(command)[0].seconds for command in commands.values()] for _ in range(ROUNDS)]
    medians = [statistics.median(times) for times in zip(*rounds)]
    rates = [result["cycles"] / seconds for result, seconds in zip(results.values(), medians)]
    print(f"\n{design.name:<26} cycles/s  ns/cycle  checks/cycle  Pinwright is")
    for (name, result), rate in zip(results.items(), rates):
        checks = result["checks"] / result["cycles"]
        print(
            f"  {name:<22}{rate:>11,.0f}{1e9 / rate:>10.1f}{checks:>14.3f}{rates[0] / rate:>13.2f}x"
        )


def coverage(design: Design, work: Path) -> None:
    """Stock runs a process for each seed and merges their files."""
    bench = design.unpack(work, faulty=False)
    program = contenders.verilate(bench, "coverage", ["--coverage", contenders.cpp_source(bench)])
    files = [str(program.with_name(f"seed{seed}.dat")) for seed in range(SEEDS)]
    regress = [str(contenders.PINWRIGHT), "regress", str(bench), "--code-coverage", "--jobs", "1"]
    regress += contenders.run_options(bench, SEED_CYCLES)
    passing([*regress, "--seeds", "1"])
    ours, result = passing([*regress, "--seeds", str(SEEDS)])
    runs = [[str(program), str(SEED_CYCLES), file, str(seed)] for seed, file in enumerate(files)]
    merged = program.with_name("merged.dat")
    merger = os.environ.get("VERILATOR", "verilator") + "_coverage"
    stock = sum(passing(run)[0].seconds for run in runs)
    stock += timed([merger, "--write", str(merged), *files]).seconds
    counts = [line.split()[-1] for line in merged.read_text().splitlines() if line.startswith("C ")]
    print(f"\n{SEEDS} seeds of {design.name} with code coverage: {stock / ours.seconds:.1f}x")
    kinds = result["coverage"]["code_points"].values()
    covered, total = (sum(kind[key] for kind in kinds) for key in ("covered", "total"))
    print(f"  Pinwright {ours.seconds:6.2f} s  {covered} of {total} points")
    print(f"  stock     {stock:6.2f} s  {len(counts) - counts.count('0')} of {len(counts)} points")


def scaling(design: Design, work: Path) -> None:
    bench = design.unpack(work, faulty=False)
    passing(contenders.pinwright(bench, 1000))
    short, long = (passing(contenders.pinwright(bench, cycles))[0] for cycles in (10**6, 10**7))
    print(
        f"{design.name}: 10 million cycles take {long.seconds / short.seconds:.1f} times as long as "
        f"1 million, in {long.peak_kib / 1024:.1f} MiB against {short.peak_kib / 1024:.1f}"
    )


def main() -> None:
    verilator = os.environ.get("VERILATOR", "verilator")
    version = subprocess.check_output([verilator, "--version"], text=True).split()[1]
    work = ROOT / "target/peers" / version
    os.environ["PEERS_WORK"] = str(work)
    wanted = sys.argv[1:] or [design.name for design in DESIGNS] + ["coverage", "scaling"]
    print(f"Verilator {version}")
    for design in DESIGNS:
        if design.name in wanted:
            race(design, work, newest=version >= "5.036")
    for design in DESIGNS[1:3] if "coverage" in wanted else []:
        coverage(design, work)
    for design in DESIGNS[:3] if "scaling" in wanted else []:
        scaling(design, work)


if __name__ == "__main__":
    main()
