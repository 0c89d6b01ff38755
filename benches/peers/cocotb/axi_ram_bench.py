"""The AXI RAM bench in cocotb, with cocotbext-axi's manager."""

import json
import logging
import os
import random
from collections.abc import Iterator
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles
from cocotb.utils import get_sim_time
from cocotbext.axi import AxiBus, AxiMaster

WORKERS, BLOCKS, BLOCK_BYTES = 16, 16, 64
BEATS = [1] * 14 + [2] * 5 + [3] * 3 + [4] * 4 + list(range(5, 17))


class Pins:
    """Shows the design's pins without `_i` and `_o`, as cocotbext-axi expects them."""

    def __init__(self, dut: Any) -> None:
        self._name, self._log = dut._name, dut._log
        for pin in dut:
            if pin._name.startswith("axi_"):
                setattr(self, pin._name[:-2], pin)


def pauses() -> Iterator[bool]:
    while True:
        yield random.getrandbits(2) == 0


async def work(manager: AxiMaster, base: int, end_ns: int) -> int:
    """Reads and writes blocks of its own, and gives the number of beats that it compared."""
    written: dict[int, bytes] = {}
    checks = 0
    while get_sim_time("ns") < end_ns:
        address = base + random.randrange(BLOCKS) * BLOCK_BYTES
        length = 4 * random.choice(BEATS)
        known = written.get(address, b"")
        if random.getrandbits(1):
            # This manager leaves strobes low only at the ends of a burst.
            data = random.randbytes(length - random.choice([0, 0, 0, 0, 0, 0, 1, 2, 3]))
            await manager.write(address, data)
            written[address] = data + known[len(data) :]
        else:
            answer = await manager.read(address, length)
            assert answer.data[: len(known)] == known[:length]
            checks += length // 4
    return checks


@cocotb.test()
async def traffic(dut: Any) -> None:
    Clock(dut.clk_i, 10, unit="ns").start()
    logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.WARNING)
    manager = AxiMaster(AxiBus.from_prefix(Pins(dut), "axi"), dut.clk_i, dut.rst_ni, False)
    writer, reader = manager.write_if, manager.read_if
    channels = [writer.aw_channel, writer.w_channel, writer.b_channel]
    for channel in [*channels, reader.ar_channel, reader.r_channel]:
        channel.set_pause_generator(pauses())
    dut.rst_ni.value = 0
    await ClockCycles(dut.clk_i, 4)
    dut.rst_ni.value = 1
    end_ns = 10 * int(os.environ["CYCLES"])
    bases = [worker * BLOCKS * BLOCK_BYTES for worker in range(WORKERS)]
    tasks = [cocotb.start_soon(work(manager, base, end_ns)) for base in bases]
    checks = sum([await task for task in tasks])
    print(json.dumps({"cycles": int(get_sim_time("ns")) // 10, "checks": checks}))
