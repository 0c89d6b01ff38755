"""Builds each contender for a design, and gives the command that runs it."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from designs import HERE, ROOT, build, verilator_arguments

Command = list[str]
# Given a bench file and a count of cycles.
Contender = Callable[[Path, int], Command]

PINWRIGHT = Path(os.environ["PINWRIGHT"]).resolve()
COCOTB = ["cocotb==2.1.0", "cocotbext-axi==0.1.28"]
SWITCH_INPUTS = [
    "rst_ni",
    *(f"rx_t{name}_i" for name in ("data", "keep", "last", "valid")),
    "tx_tready_i",
    *(f"apb_p{name}_i" for name in ("sel", "enable", "write", "addr", "wdata")),
]


def verilate(bench: Path, kind: str, arguments: list[str], tuned: bool = False) -> Path:
    """`verilator --build -O3` with the system's compiler. Its makefile compiles with `-Os`."""
    folder = bench.parent / f"obj-{kind}"
    make = "CXX=c++ LINK=c++ AR=ar OBJCACHE=" + (" OPT_FAST=-O3 OPT_GLOBAL=-O3" if tuned else "")
    options = ["--cc", "--exe", "--build", "-j", "0", "-O3", "-Wno-fatal", "--prefix", "Vtop"]
    options += ["--Mdir", str(folder), "-MAKEFLAGS", make, "-LDFLAGS", "-lz"]
    build(
        [
            os.environ.get("VERILATOR", "verilator"),
            *options,
            *verilator_arguments(bench),
            *arguments,
        ]
    )
    return folder / "Vtop"


def design_name(bench: Path) -> str:
    return bench.relative_to(os.environ["PEERS_WORK"]).parts[0].removesuffix("-faulty")


def cpp_source(bench: Path) -> str:
    return str(HERE / "cpp" / f"{design_name(bench)}.cpp")


def run_options(bench: Path, cycles: int) -> Command:
    out = str(bench.parent / "out")
    return ["--test", "peer", "--seed", "1", "--cycles", str(cycles), "--json", "--out", out]


def pinwright(bench: Path, cycles: int) -> Command:
    return [str(PINWRIGHT), "run", str(bench), *run_options(bench, cycles)]


def from_rust(bench: Path, cycles: int) -> Command:
    return [str(PINWRIGHT.with_name("fifo-from-rust")), "run", *run_options(bench, cycles)]


def stock(bench: Path, cycles: int) -> Command:
    return [str(verilate(bench, "stock", [cpp_source(bench)])), str(cycles)]


def tuned(bench: Path, cycles: int) -> Command:
    return [str(verilate(bench, "tuned", [cpp_source(bench)], tuned=True)), str(cycles)]


def in_full(is_tuned: bool) -> Contender:
    """The C++ bench with Pinwright's stimulus, rules, cover points and digests added by hand."""

    def contender(bench: Path, cycles: int) -> Command:
        source = [cpp_source(bench).replace(".cpp", "_in_full.cpp")]
        return [str(verilate(bench, f"full-{is_tuned}", source, is_tuned)), str(cycles)]

    return contender


def playback(is_tuned: bool) -> Contender:
    """A bare loop that plays the inputs of Pinwright's own run."""

    def contender(bench: Path, cycles: int) -> Command:
        recording = str(bench.parent / "inputs.bin")
        recorder = PINWRIGHT.with_name("record-pins")
        build([recorder, bench, "peer", str(cycles), recording, *SWITCH_INPUTS])
        source = [str(HERE / "cpp/playback.cpp")]
        return [str(verilate(bench, f"playback-{is_tuned}", source, is_tuned)), recording]

    return contender


def marlin(bench: Path, cycles: int) -> Command:
    target = ROOT / "target/peers/marlin"
    build(["cargo", "build", "--release", "--target-dir", target], HERE / "marlin")
    # marlin cannot pass the system's tools to a makefile that names others.
    tools = "MAKEFLAGS=CXX=c++ LINK=c++ AR=ar OBJCACHE="
    arguments = [str(cycles), str(bench.parent / "fifo.sv"), str(bench.parent / "obj-marlin")]
    return ["env", tools, str(target / "release/marlin-peer"), *arguments]


def cocotb(bench: Path, cycles: int) -> Command:
    home = ROOT / "target/peers/cocotb"
    if not (home / "bin/cocotb-config").exists():
        shutil.rmtree(home, ignore_errors=True)
        build([sys.executable, "-m", "venv", home])
        build([home / "bin/pip", "install", *COCOTB])

    def config(option: str) -> str:
        return subprocess.check_output([home / "bin/cocotb-config", option], text=True).strip()

    libraries = config("--lib-dir")
    link = f"-Wl,-rpath,{libraries} -L{libraries} -lcocotbvpi_verilator"
    options = ["--vpi", "--public-flat-rw", "--timescale", "1ns/1ps", "-LDFLAGS", link]
    program = verilate(
        bench, "cocotb", [*options, f"{config('--share')}/lib/verilator/verilator.cpp"]
    )
    settings = {
        "CYCLES": cycles // 200,
        "COCOTB_TEST_MODULES": f"{design_name(bench)}_bench",
        "COCOTB_TOPLEVEL": verilator_arguments(bench)[1],
        "COCOTB_RESULTS_FILE": bench.parent / "results.xml",
        "PYTHONPATH": HERE / "cocotb",
        "PYTHONDONTWRITEBYTECODE": 1,
        "PYGPI_PYTHON_BIN": home / "bin/python",
        "GPI_USERS": f"{config('--libpython')};{config('--pygpi-entry-point')}",
    }
    return ["env", *(f"{name}={value}" for name, value in settings.items()), str(program)]
