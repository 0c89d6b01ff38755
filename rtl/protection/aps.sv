// Both ends, A (0) and Z (1), of a link under linear protection switching. The paths between them
// lie outside: link 2 * end + path of `tx` belongs on the same path of the other end's `rx`.
module aps
  import protection_pkg::*;
(
  input  logic             clk_i,
  input  logic             rst_ni,  // synchronous

  // Registers: end A from 0x000 and end Z from 0x100.
  input  logic             psel_i,
  input  logic             penable_i,
  input  logic             pwrite_i,
  input  logic [8:0]       paddr_i,
  input  logic [31:0]      pwdata_i,
  output logic [31:0]      prdata_o,
  output logic             pready_o,

  // Client traffic into each end.
  input  logic [1:0]       in_tvalid_i,
  output logic [1:0]       in_tready_o,
  input  logic [1:0][31:0] in_tdata_i,
  input  logic [1:0][3:0]  in_tkeep_i,
  input  logic [1:0]       in_tlast_i,

  // Client traffic out of each end.
  output logic [1:0]       out_tvalid_o,
  input  logic [1:0]       out_tready_i,
  output logic [1:0][31:0] out_tdata_o,
  output logic [1:0][3:0]  out_tkeep_o,
  output logic [1:0]       out_tlast_o,

  // To the paths.
  output logic [3:0]       tx_tvalid_o,
  input  logic [3:0]       tx_tready_i,
  output logic [3:0][31:0] tx_tdata_o,
  output logic [3:0][3:0]  tx_tkeep_o,
  output logic [3:0]       tx_tlast_o,

  // From the paths. TUSER on a last beat marks an errored frame.
  input  logic [3:0]       rx_tvalid_i,
  output logic [3:0]       rx_tready_o,
  input  logic [3:0][31:0] rx_tdata_i,
  input  logic [3:0][3:0]  rx_tkeep_i,
  input  logic [3:0]       rx_tlast_i,
  input  logic [3:0]       rx_tuser_i,
  input  logic [3:0]       link_up_i,

  // High while an end takes traffic from the protection path.
  output logic [1:0]       selected_o
);

  logic [31:0] prdata[2];

  assign prdata_o = prdata[paddr_i[8]];
  assign pready_o = 1'b1;

  for (genvar side = 0; side < 2; side++) begin : gen_ends
    beat_t out_beat, tx_beat[2], rx_beat[2];

    assign {out_tlast_o[side], out_tkeep_o[side], out_tdata_o[side]} = out_beat;

    for (genvar path = 0; path < 2; path++) begin : gen_paths
      localparam int Link = 2 * side + path;
      assign {tx_tlast_o[Link], tx_tkeep_o[Link], tx_tdata_o[Link]} = tx_beat[path];
      assign rx_beat[path] = {rx_tlast_i[Link], rx_tkeep_i[Link], rx_tdata_i[Link]};
    end

    aps_end #(
      .STATION(8'(side + 1))
    ) u_end (
      .clk_i,
      .rst_ni,
      .psel_i     (psel_i && paddr_i[8] == 1'(side)),
      .penable_i,
      .pwrite_i,
      .paddr_i    (paddr_i[7:0]),
      .pwdata_i,
      .prdata_o   (prdata[side]),
      .in_valid_i (in_tvalid_i[side]),
      .in_ready_o (in_tready_o[side]),
      .in_beat_i  ({in_tlast_i[side], in_tkeep_i[side], in_tdata_i[side]}),
      .out_valid_o(out_tvalid_o[side]),
      .out_ready_i(out_tready_i[side]),
      .out_beat_o (out_beat),
      .tx_valid_o (tx_tvalid_o[2*side+:2]),
      .tx_ready_i (tx_tready_i[2*side+:2]),
      .tx_beat_o  (tx_beat),
      .rx_valid_i (rx_tvalid_i[2*side+:2]),
      .rx_ready_o (rx_tready_o[2*side+:2]),
      .rx_beat_i  (rx_beat),
      .rx_error_i (rx_tuser_i[2*side+:2]),
      .link_up_i  (link_up_i[2*side+:2]),
      .selected_o (selected_o[side])
    );
  end

endmodule
