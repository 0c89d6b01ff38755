"""The FIFO bench in cocotb."""

import json
import os
import random
from collections import deque
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge


@cocotb.test()
async def traffic(dut: Any) -> None:
    Clock(dut.clk, 10, unit="ns").start()
    dut.rst.value, dut.in_valid.value, dut.out_ready.value = 1, 0, 0
    await ClockCycles(dut.clk, 4)
    dut.rst.value = 0
    cycles, checks = int(os.environ["CYCLES"]), 0
    edge, offer = RisingEdge(dut.clk), None
    expected: deque[int] = deque()
    for _ in range(cycles):
        if offer is None and random.getrandbits(2):
            dut.in_data.value = offer = random.getrandbits(32)
        dut.in_valid.value = offer is not None
        dut.out_ready.value = ready = random.getrandbits(2) != 0
        await edge
        if offer is not None and dut.in_ready.value:
            expected.append(offer)
            offer = None
        if ready and dut.out_valid.value:
            assert dut.out_data.value == expected.popleft()
            checks += 1
    print(json.dumps({"cycles": cycles, "checks": checks}))
