// Packs bytes into words of four. With FAULT it forgets to restart its lane after a short frame.
module widen #(parameter bit FAULT = 0) (
  input  logic clk, rst,
  input  logic in_valid, in_last,
  output logic in_ready,
  input  logic [7:0] in_data,
  output logic out_valid, out_last,
  input  logic out_ready,
  output logic [3:0] out_keep,
  output logic [31:0] out_data
);
  logic [1:0] lane;
  assign in_ready = !out_valid;
  always_ff @(posedge clk) begin
    if (out_ready) out_valid <= 0;
    if (in_valid && in_ready) begin
      out_data[8*lane+:8] <= in_data;
      out_keep <= 4'b1111 >> (3 - lane);
      out_last <= in_last;
      out_valid <= in_last || lane == 3;
      lane <= in_last && !FAULT ? 0 : lane + 1;
    end
    if (rst) {out_valid, lane} <= '0;
  end
endmodule
