// Gives the Internet checksum (RFC 1071) of each packet of 16-bit words.
module checksum (
  input  logic        clk,
  input  logic        rst,
  input  logic        in_valid,
  output logic        in_ready,
  input  logic [15:0] in_data,
  input  logic        in_last,
  output logic        out_valid,
  input  logic        out_ready,
  output logic [15:0] out_sum
);
  logic [15:0] sum_q, sum_d;
  logic [16:0] wide;

  assign wide     = {1'b0, sum_q} + {1'b0, in_data};
  assign sum_d    = wide[15:0] + {15'b0, wide[16]};
  assign in_ready = !out_valid || out_ready;

  always_ff @(posedge clk) begin
    if (rst) begin
      sum_q     <= '0;
      out_valid <= 1'b0;
    end else begin
      if (out_ready) out_valid <= 1'b0;
      if (in_valid && in_ready) begin
        sum_q <= in_last ? '0 : sum_d;
        if (in_last) begin
          out_valid <= 1'b1;
          out_sum   <= ~sum_d;
        end
      end
    end
  end
endmodule
