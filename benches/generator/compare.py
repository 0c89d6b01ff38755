"""Times `pinwright gen` and pyvsc on the same AXI constraints.

Usage: compare.py PINWRIGHT, with pyvsc installed. Both are timed in CPU seconds. Pinwright's time
is its whole process, self-check and output included; pyvsc's is its randomize() calls alone.
"""

import os
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import vsc  # type: ignore[import-untyped, import-not-found, unused-ignore]

CONFIG = Path(__file__).with_name("axi.toml")
PYVSC_VECTORS = 500
FIXED, INCR, WRAP = 0, 1, 2


@vsc.randobj
class Operation:
    """The vector of axi.toml, less its strobes, with AXI's rules written out."""

    def __init__(self) -> None:
        self.gap = vsc.rand_bit_t(4)
        self.operation = vsc.rand_bit_t(1)
        self.id = vsc.rand_bit_t(4)
        self.address = vsc.rand_bit_t(32)
        self.size = vsc.rand_bit_t(3)
        self.length = vsc.rand_bit_t(8)
        self.burst = vsc.rand_bit_t(2)
        self.data = vsc.rand_bit_t(32)

    @vsc.constraint
    def configured(self) -> None:
        self.gap.inside(vsc.rangelist((0, 8)))
        self.address.inside(vsc.rangelist((0, 0xFF_FFFF)))
        self.size.inside(vsc.rangelist((0, 2)))
        self.burst.inside(vsc.rangelist((0, 2)))
        vsc.dist(self.length, [vsc.weight((0, 15), 8), vsc.weight((16, 255), 2)])

    @vsc.constraint
    def legal(self) -> None:
        (self.address >> self.size << self.size).inside(vsc.rangelist(self.address))
        with vsc.if_then(self.burst == FIXED):
            self.length.inside(vsc.rangelist((0, 15)))
        with vsc.if_then(self.burst == WRAP):
            self.length.inside(vsc.rangelist(1, 3, 7, 15))
        with vsc.if_then(self.burst == INCR):
            end = (self.address & 0xFFF) + ((self.length + 1) << self.size)
            end.inside(vsc.rangelist((0, 4096)))


def pyvsc_rate() -> float:
    """Vectors a second."""
    item = Operation()
    item.randomize()  # type: ignore[attr-defined]
    start = time.process_time()
    for _ in range(PYVSC_VECTORS):
        item.randomize()  # type: ignore[attr-defined]
        assert item.address % (1 << item.size) == 0
        assert item.burst != INCR or item.address % 4096 + (item.length + 1 << item.size) <= 4096
    return PYVSC_VECTORS / (time.process_time() - start)


def pinwright_seconds(pinwright: str, file_format: str) -> float:
    """The CPU time of one run."""
    before = os.times()
    command = [pinwright, "gen", str(CONFIG), "-o", "-", "--format", file_format]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    after = os.times()
    return (
        after.children_user + after.children_system - before.children_user - before.children_system
    )


def main() -> None:
    count = tomllib.loads(CONFIG.read_text())["entry"][0]["count"]
    peer = pyvsc_rate()
    print(f"pyvsc          {peer:12,.0f} vectors/s")
    for file_format in ("bin", "hex"):
        rate = count / pinwright_seconds(sys.argv[1], file_format)
        print(f"pinwright {file_format}  {rate:12,.0f} vectors/s  {rate / peer:,.0f} times pyvsc")


if __name__ == "__main__":
    main()
