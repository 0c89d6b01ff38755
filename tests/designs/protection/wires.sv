// The two ends of one link, each of which passes frames straight through.
module wires #(
  parameter logic [7:0] MASK = 8'hff  // of the bits that end Z delivers
) (
  input  logic            clk,
  input  logic [1:0]      in_tvalid, in_tlast, out_tready, tx_tready, rx_tvalid, rx_tlast,
  output logic [1:0]      in_tready, out_tvalid, out_tlast, tx_tvalid, tx_tlast, rx_tready,
  input  logic [1:0][7:0] in_tdata, rx_tdata,
  output logic [1:0][7:0] out_tdata, tx_tdata
);

  assign {tx_tvalid, tx_tlast, tx_tdata, in_tready} = {in_tvalid, in_tlast, in_tdata, tx_tready};
  assign {out_tvalid, out_tlast, rx_tready} = {rx_tvalid, rx_tlast, out_tready};
  assign out_tdata = rx_tdata & {MASK, 8'hff};

endmodule
