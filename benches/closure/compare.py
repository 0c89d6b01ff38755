"""Counts the cycles that closure needs for 100% functional coverage, blind and steered.

Both get the same tests, run length and base seeds. Blind closure looks at its coverage after every
run, so it is charged nothing past the run that closes the last hole. Steered closure keeps its
default rounds, and pays for all of its last one.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BASES = range(100_000, 1_100_000, 100_000)
# With its directed tests, the first run of each closes the switch's coverage.
SWITCH_TESTS = ["traffic", "managed", "overload", "resets", "register_read_write"]
DESIGNS = {
    "switch": ["switch", *(f"--test={test}" for test in SWITCH_TESTS)],
    "axi_ram": ["axi_ram"],
    "axicrossbar": ["axicrossbar.toml", "-GNS=2", "-GNM=2"],
}


def cycles_to_close(program: str, folder: str, arguments: list[str]) -> int:
    """Runs one closure, which must reach its goal."""
    command = [program, "regress", *arguments, "--until-coverage=100", "--seeds=20000", "--json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    return int(json.loads(done.stdout)["cycles"])


def main() -> None:
    """Takes the program, then any of the designs' names and any options of `regress`."""
    program = str(Path(sys.argv[1]).resolve())
    options = [word for word in sys.argv[2:] if word not in DESIGNS]
    names = [word for word in sys.argv[2:] if word in DESIGNS] or list(DESIGNS)
    print("| Design | Blind, median cycles | Steered, median cycles | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(ROOT / "tests/designs/amba/axicrossbar.toml", folder)
        third_party = os.environ.get("PINWRIGHT_THIRD_PARTY", ROOT / "third_party")
        Path(folder, "third_party").symlink_to(third_party)
        for name in names:
            lines = [[*DESIGNS[name], *options, f"--seed={base}"] for base in BASES]
            blind, steered = (
                statistics.median(cycles_to_close(program, folder, line + how) for line in lines)
                for how in (["--blind", "--round=1"], [])
            )
            print(f"| `{name}` | {blind:,.0f} | {steered:,.0f} | {blind / steered:.1f} |", flush=True)


if __name__ == "__main__":
    main()
