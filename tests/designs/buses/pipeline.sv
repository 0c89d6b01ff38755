// A running sum, three enabled cycles after each input. With FAULT one stage ignores the enable.
module pipeline #(parameter bit FAULT = 0) (
  input  logic clk, rst, ce, go,
  input  logic [7:0] x,
  output logic [15:0] sum
);
  logic [15:0] first, second;
  always_ff @(posedge clk) begin
    if (ce) begin
      if (rst) first <= 0;
      else if (go) first <= first + 16'(x);
      sum <= second;
    end
    if (ce || FAULT) second <= first;
  end
endmodule
