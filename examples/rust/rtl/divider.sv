// Divides unsigned numbers, one bit in each cycle.
//
// `start_i` is taken while `busy_o` is low. `done_o` is high for one cycle, Width cycles later,
// and `result_o` then holds until the next start. Dividing by zero gives a quotient of all ones
// and the dividend as the remainder.
module divider #(
  parameter int Width = 8
) (
  input  logic             clk_i,
  input  logic             rst_ni,
  input  logic             start_i,
  input  logic [Width-1:0] dividend_i,
  input  logic [Width-1:0] divisor_i,
  output logic             busy_o,
  output logic             done_o,
  output struct packed {
    logic [Width-1:0] quotient;
    logic [Width-1:0] remainder;
  } result_o
);
  localparam int CountBits = $clog2(Width + 1);

  logic [CountBits-1:0] left_q;
  logic [Width-1:0] divisor_q, quotient_q, remainder_q;
  logic [Width:0] shifted;
  logic fits;

  assign shifted  = {remainder_q, quotient_q[Width-1]};
  assign fits     = shifted >= {1'b0, divisor_q};
  assign busy_o   = left_q != '0;
  assign result_o = {quotient_q, remainder_q};

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      left_q <= '0;
      done_o <= 1'b0;
    end else begin
      done_o <= left_q == CountBits'(1);
      if (busy_o) left_q <= left_q - 1'b1;
      else if (start_i) left_q <= CountBits'(Width);
    end
  end

  always_ff @(posedge clk_i) begin
    if (busy_o) begin
      quotient_q  <= {quotient_q[Width-2:0], fits};
      remainder_q <= shifted[Width-1:0] - (fits ? divisor_q : '0);
    end else if (start_i) begin
      divisor_q   <= divisor_i;
      quotient_q  <= dividend_i;
      remainder_q <= '0;
    end
  end
endmodule
