// Correct designs, each of which a weaker check would still pass with a fault in it.

// Its array fills a sixteenth of its address space.
module apb_ram (
  input  logic        pclk, psel, penable, pwrite,
  input  logic [11:0] paddr,
  input  logic [31:0] pwdata,
  output logic [31:0] prdata
);
  logic [31:0] words[64];
  assign prdata = words[paddr[7:2]];
  always_ff @(posedge pclk) if (psel && penable && pwrite) words[paddr[7:2]] <= pwdata;
endmodule

// A memory with byte addresses and an array for each lane.
module lanes_ram (
  input  logic        clk, we,
  input  logic [9:0]  addr,
  input  logic [31:0] wdata,
  output logic [31:0] rdata
);
  for (genvar i = 0; i < 4; i++) begin : g_lane
    logic [7:0] bytes[64];
    always_ff @(posedge clk) begin
      if (we) bytes[addr[7:2]] <= wdata[8*i+:8];
      rdata[8*i+:8] <= bytes[addr[7:2]];
    end
  end
endmodule

// A small memory with a spare pin, whose name does not say what it is.
module pad (
  input  logic       clk, we, sleep,
  input  logic [2:0] addr,
  input  logic [7:0] wdata,
  output logic [7:0] rdata
);
  logic [7:0] cells[8];
  assign rdata = cells[addr];
  always_ff @(posedge clk) if (we && !sleep) cells[addr] <= wdata;
endmodule

// Gives items to its outputs in turn.
module dealer (
  input  logic       clk, rst, in_valid, a_ready, b_ready,
  output logic       in_ready, a_valid, b_valid,
  input  logic [7:0] in_data,
  input  logic [1:0] in_user,
  output logic [7:0] a_data, b_data,
  output logic       a_user, b_user, stalled
);
  logic turn;
  assign {a_valid, b_valid} = {in_valid && !turn, in_valid && turn};
  assign {a_data, b_data, a_user, b_user} = {in_data, in_data, in_user[0], in_user[0]};
  assign in_ready = turn ? b_ready : a_ready;
  assign stalled = in_valid && !in_ready;
  always_ff @(posedge clk) turn <= !rst && turn ^ (in_valid && in_ready);
endmodule

module flagged (
  input  logic       clk, rst, push, pop,
  input  logic [7:0] din,
  output logic [7:0] dout,
  output logic       full, empty, almost_full, almost_empty,
  output logic [3:0] count
);
  logic [7:0] slots[8];
  logic [3:0] head, tail, used;
  assign {used, dout} = {tail - head, slots[head[2:0]]};
  assign {full, empty, count} = {used == 8, used == 0, used};
  assign almost_full = used >= 6;
  assign almost_empty = used < 2;
  always_ff @(posedge clk) begin
    if (push) slots[tail[2:0]] <= din;
    {head, tail} <= rst ? '0 : {head + 4'(pop), tail + 4'(push)};
  end
endmodule
