"""Times `shrink`, `replay` and `report`, in CPU seconds of all their processes.

Usage: measure.py PINWRIGHT [shrink] [replay] [report]. No figure includes building a model.
"""

import json
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = str(Path(sys.argv[1]).resolve())
LATE_CYCLE = 10_000_000
LATE_FAULT = f"""
  int unsigned cycles_q = 0;
  always @(posedge clk_i) begin
    cycles_q <= cycles_q + 1;
    if (cycles_q == {LATE_CYCLE}) $error("a late failure");
  end
endmodule"""


def pinwright(folder: Path, *arguments: str) -> tuple[Any, float]:
    """The JSON that a command prints, and its CPU time."""

    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before, command = used(), [PROGRAM, *arguments, "--json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        sys.exit(done.stderr)
    return json.loads(done.stdout), used() - before


def failure(folder: Path, *options: str) -> str:
    """The folder of a run of the AXI RAM that fails."""
    result, _ = pinwright(folder, "run", "axi_ram.toml", "--test", "traffic", *options)
    return str(result["failures"][0]["dir"])


def shrink(folder: Path) -> None:
    shutil.copytree(ROOT / "rtl/axi", folder, dirs_exist_ok=True)
    patch = ROOT / "tests/faults/explain/rare_write_corrupted.patch"
    subprocess.run(["patch", "-s", "-p1", "-i", patch], cwd=folder, check=True)
    runs = [failure(folder, "--seed", str(seed), "--cycles", "20000000") for seed in range(1, 11)]
    results = [pinwright(folder, "shrink", run) for run in runs]
    print("shrink, a rare fault of one write and one read, 10 seeds: least, median, most")
    for name, values in [
        ("transactions before", [result["before"] for result, _ in results]),
        ("transactions after", [result["after"] for result, _ in results]),
        ("CPU seconds", [round(seconds, 2) for _, seconds in results]),
    ]:
        print(f"  {name}: {min(values):g}, {statistics.median(values):g}, {max(values):g}")


def replay(folder: Path) -> None:
    shutil.copytree(ROOT / "rtl/axi", folder, dirs_exist_ok=True)
    source = folder / "axi_ram.sv"
    source.write_text(source.read_text().replace("endmodule", LATE_FAULT))
    pinwright(folder, "run", "axi_ram.toml", "--cycles", "100", "--waves")
    run = failure(folder, "--cycles", str(2 * LATE_CYCLE))
    print(f"replay of a failure at cycle {LATE_CYCLE:,}")
    times = []
    for name, options in [("window", []), ("full tracing", ["--whole", "--log", "0"])]:
        times.append(pinwright(folder, "replay", run, *options)[1])
        size = (folder / run / "waves.fst").stat().st_size
        print(f"  {name}: {times[-1]:.1f} CPU seconds, {size / 1e6:.2f} MB of FST")
    print(f"  ratio: {times[1] / times[0]:.1f}")


def report(folder: Path) -> None:
    plan = ["--test", "traffic", "--seed", "1", "--seeds", "100000", "--cycles", "100"]
    pinwright(folder, "regress", str(ROOT / "examples/fifo/bench.toml"), *plan, "--out", "out")
    result, seconds = pinwright(folder, "report", "out")
    size = (folder / "out/report.html").stat().st_size
    runs = result["passed"] + result["failed"]
    print(f"report of {runs:,} runs: {seconds:.1f} CPU seconds, a page of {size / 1e3:.0f} kB")


def main() -> None:
    for measure in (shrink, replay, report):
        if measure.__name__ in sys.argv[2:] or len(sys.argv) == 2:
            with tempfile.TemporaryDirectory() as name:
                measure(Path(name))


if __name__ == "__main__":
    main()
