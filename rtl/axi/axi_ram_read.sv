// The read half of axi_ram: holds up to `Slots` bursts and returns one beat per cycle.
//
// Bursts with different IDs take turns beat by beat, so a short one overtakes a long one.
module axi_ram_read
  import axi_ram_pkg::*;
#(
  parameter int unsigned DataWidth = 32,
  parameter int unsigned AddrWidth = 16,
  parameter int unsigned IdWidth   = 4,
  parameter int unsigned Slots     = 4
) (
  input  logic                 clk_i,
  input  logic                 rst_ni,

  input  logic                 arvalid_i,
  output logic                 arready_o,
  input  logic [IdWidth-1:0]   arid_i,
  input  logic [AddrWidth-1:0] araddr_i,
  input  logic [7:0]           arlen_i,
  input  logic [2:0]           arsize_i,
  input  logic [1:0]           arburst_i,

  output logic                 rvalid_o,
  input  logic                 rready_i,
  output logic [IdWidth-1:0]   rid_o,
  output logic [DataWidth-1:0] rdata_o,
  output logic [1:0]           rresp_o,
  output logic                 rlast_o,

  // The storage answers within the cycle.
  output logic [AddrWidth-1:0] mem_addr_o,
  input  logic                 mem_present_i,
  input  logic [DataWidth-1:0] mem_data_i
);

  logic [AddrWidth-1:0] addr_q[Slots];
  logic [7:0]           len_q[Slots];
  logic [7:0]           beat_q[Slots];
  logic [2:0]           size_q[Slots];
  logic [1:0]           burst_q[Slots];

  logic [$clog2(Slots)-1:0] free_slot, slot;
  logic [IdWidth-1:0] id;
  logic accept, pending, serve, last;

  assign accept = arvalid_i && arready_o;
  assign serve = pending && (!rvalid_o || rready_i);
  assign last = beat_q[slot] == len_q[slot];
  assign mem_addr_o = addr_q[slot];

  axi_ram_order #(
    .IdWidth(IdWidth),
    .Slots  (Slots)
  ) u_order (
    .clk_i,
    .rst_ni,
    .free_o     (arready_o),
    .free_slot_o(free_slot),
    .push_i     (accept),
    .push_id_i  (arid_i),
    .pick_o     (pending),
    .pick_slot_o(slot),
    .pick_id_o  (id),
    .serve_i    (serve),
    .last_i     (last)
  );

  always_ff @(posedge clk_i) begin
    if (accept) begin
      addr_q[free_slot] <= araddr_i;
      len_q[free_slot] <= arlen_i;
      beat_q[free_slot] <= '0;
      size_q[free_slot] <= arsize_i;
      burst_q[free_slot] <= arburst_i;
    end
    if (serve) begin
      addr_q[slot][PageBits-1:0] <=
          next_offset(mem_addr_o[PageBits-1:0], len_q[slot], size_q[slot], burst_q[slot]);
      beat_q[slot] <= beat_q[slot] + 1'b1;
      rid_o <= id;
      rdata_o <= mem_present_i ? mem_data_i : '0;
      rresp_o <= mem_present_i ? RespOkay : RespSlverr;
      rlast_o <= last;
    end
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) rvalid_o <= 1'b0;
    else rvalid_o <= serve || (rvalid_o && !rready_i);
  end

endmodule
