// The write half of axi_ram: queues up to `Slots` addresses and takes one beat per cycle.
//
// Data waits for its address. Up to `Slots` responses wait for BREADY, and those with different IDs
// leave in any order.
module axi_ram_write
  import axi_ram_pkg::*;
#(
  parameter int unsigned AddrWidth = 16,
  parameter int unsigned IdWidth   = 4,
  parameter int unsigned Slots     = 4
) (
  input  logic                 clk_i,
  input  logic                 rst_ni,

  input  logic                 awvalid_i,
  output logic                 awready_o,
  input  logic [IdWidth-1:0]   awid_i,
  input  logic [AddrWidth-1:0] awaddr_i,
  input  logic [7:0]           awlen_i,
  input  logic [2:0]           awsize_i,
  input  logic [1:0]           awburst_i,

  input  logic                 wvalid_i,
  output logic                 wready_o,
  input  logic                 wlast_i,

  output logic                 bvalid_o,
  input  logic                 bready_i,
  output logic [IdWidth-1:0]   bid_o,
  output logic [1:0]           bresp_o,

  // The storage takes WDATA and WSTRB straight from the bus.
  output logic                 mem_write_o,
  output logic [AddrWidth-1:0] mem_addr_o,
  input  logic                 mem_present_i
);

  localparam int unsigned SlotWidth = $clog2(Slots);

  // The address queue. Its head is the burst whose data comes next.
  logic [IdWidth-1:0]   id_q[Slots];
  logic [AddrWidth-1:0] addr_q[Slots];
  logic [7:0]           len_q[Slots];
  logic [2:0]           size_q[Slots];
  logic [1:0]           burst_q[Slots];
  logic [SlotWidth-1:0] head_q, tail_q;
  logic [SlotWidth:0]   count_q;

  logic [1:0] resp_q[Slots];

  logic [SlotWidth-1:0] free_slot, slot;
  logic [IdWidth-1:0] id;
  logic accept, beat, done, room, pending, serve;

  assign awready_o = count_q != (SlotWidth + 1)'(Slots);
  assign wready_o = count_q != '0 && room;
  assign accept = awvalid_i && awready_o;
  assign beat = wvalid_i && wready_o;
  assign done = beat && wlast_i;
  assign serve = pending && (!bvalid_o || bready_i);
  assign mem_write_o = beat && mem_present_i;
  assign mem_addr_o = addr_q[head_q];

  axi_ram_order #(
    .IdWidth(IdWidth),
    .Slots  (Slots)
  ) u_order (
    .clk_i,
    .rst_ni,
    .free_o     (room),
    .free_slot_o(free_slot),
    .push_i     (done),
    .push_id_i  (id_q[head_q]),
    .pick_o     (pending),
    .pick_slot_o(slot),
    .pick_id_o  (id),
    .serve_i    (serve),
    .last_i     (1'b1)
  );

  always_ff @(posedge clk_i) begin
    if (accept) begin
      id_q[tail_q] <= awid_i;
      addr_q[tail_q] <= awaddr_i;
      len_q[tail_q] <= awlen_i;
      size_q[tail_q] <= awsize_i;
      burst_q[tail_q] <= awburst_i;
    end
    if (beat) begin
      addr_q[head_q][PageBits-1:0] <=
          next_offset(mem_addr_o[PageBits-1:0], len_q[head_q], size_q[head_q], burst_q[head_q]);
    end
    if (done) resp_q[free_slot] <= mem_present_i ? RespOkay : RespSlverr;
    if (serve) begin
      bid_o <= id;
      bresp_o <= resp_q[slot];
    end
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      head_q <= '0;
      tail_q <= '0;
      count_q <= '0;
      bvalid_o <= 1'b0;
    end else begin
      if (accept) tail_q <= tail_q + 1'b1;
      if (done) head_q <= head_q + 1'b1;
      if (accept != done) count_q <= accept ? count_q + 1'b1 : count_q - 1'b1;
      bvalid_o <= serve || (bvalid_o && !bready_i);
    end
  end

endmodule
