"""The designs that Pinwright and its peers are timed on, each with a planted fault."""

import os
import shutil
import subprocess
import tomllib
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
THIRD_PARTY = Path(os.environ.get("PINWRIGHT_THIRD_PARTY", ROOT / "third_party")).resolve()

# What the C++ peers send: whole, aligned beats in INCR bursts, eight in flight each way.
AXI_TRAFFIC = (
    "{ fixed = false, wrap = false, narrow = false, unaligned = false, max_beats = 16, "
    "outstanding = 8 }"
)
CROSSBAR = f"""
clock.clk = {{}}
reset.rst = {{}}
interface.s = {{ bus = "axi4", role = "manager", prefix = "s_axi_", count = "NS" }}
interface.m = {{ bus = "axi4", role = "subordinate", prefix = "m_axi_", count = "NM" }}
amba.s.traffic = {AXI_TRAFFIC}
amba.m = {{ size = 0x100_0000, answers = {{ latency = [0, 0], interleave = false }} }}
waive."m*.COMB" = "RREADY and BREADY follow RID and BID"
[design]
top = "axi_crossbar"
parameters = {{ NS = 3, NM = 3 }}
sources = [
  "axi_crossbar.v", "axi_crossbar_addr.v", "axi_crossbar_rd.v", "axi_crossbar_wr.v",
  "axi_register_rd.v", "axi_register_wr.v", "arbiter.v", "priority_encoder.v",
]
"""


@dataclass(frozen=True)
class Design:
    """`paced` names the interfaces, which all move in three cycles out of four."""

    name: str
    folder: Path
    bench: str
    paced: list[str]
    cycles: int
    # A file of the design, some text in it, and what the fault makes of that text.
    fault: tuple[str, str, str]
    extra: str = ""

    def unpack(self, work: Path, faulty: bool) -> Path:
        """Copies the design, and gives its bench file, which gains the test `peer`."""
        copy = work / (self.name + ("-faulty" if faulty else ""))
        shutil.copytree(self.folder, copy, dirs_exist_ok=True)
        if faulty:
            file, old, new = self.fault
            text = (copy / file).read_text()
            if old not in text:
                raise SystemExit(f"the fault of {self.name} no longer applies to {file}")
            (copy / file).write_text(text.replace(old, new))
        original = self.folder / self.bench
        paces = ", ".join(f"{interface} = 75" for interface in self.paced)
        lines = original.read_text().splitlines(keepends=True) if original.exists() else []
        text = "".join(line for line in lines if not line.startswith("traffic")) + self.extra
        (copy / self.bench).write_text(f"{text}\n[test.peer]\npace = {{ {paces} }}\n")
        return copy / self.bench


def verilator_arguments(bench: Path) -> list[str]:
    """The top module, parameters and sources of a bench file."""
    design = tomllib.loads(bench.read_text())["design"]
    top = ["--top-module", design.get("top", Path(design["sources"][0]).stem)]
    parameters = [f"-G{name}={value}" for name, value in design.get("parameters", {}).items()]
    return [*top, *parameters, *(str(bench.parent / source) for source in design["sources"])]


def build(command: list[str | Path], folder: Path = ROOT) -> None:
    """Runs a build step, and shows its output only if it fails."""
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(f"{command} failed:\n{done.stdout[-4000:]}{done.stderr[-4000:]}")


DESIGNS = [
    Design(
        "fifo",
        ROOT / "examples/fifo",
        "bench.toml",
        ["in", "out"],
        20_000_000,
        ("fifo.sv", "<= in_data;", "<= in_data | WIDTH'(write_q == 7);"),
    ),
    Design(
        "axi_ram",
        ROOT / "rtl/axi",
        "axi_ram.toml",
        ["axi"],
        4_000_000,
        ("axi_ram.sv", "axi_wstrb_i[", "axi_wlast_i || axi_wstrb_i["),
        f"traffic = {AXI_TRAFFIC}\n",
    ),
    Design(
        "switch",
        ROOT / "rtl",
        "switch/switch.toml",
        ["rx", "tx"],
        2_000_000,
        ("switch/switch_top.sv", "rx_tdata_i[", "64'h100 | rx_tdata_i["),
    ),
    Design(
        "crossbar",
        THIRD_PARTY / "logikbench/benchmarks/large/axicrossbar/rtl",
        "bench.toml",
        ["s", "m"],
        400_000,
        ("axi_register_wr.v", "<= s_axi_wstrb;", "<= s_axi_wstrb | 1;"),
        CROSSBAR,
    ),
]
