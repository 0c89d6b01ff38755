// Shows state that nothing initialises.
module unreset_cell (
  input  logic        clk,
  input  logic [1:0]  index,
  output logic [31:0] narrow,
  output logic [99:0] wide
);
  logic [99:0] memory[4];
  always_ff @(posedge clk) begin
    narrow <= narrow + 1;
    memory[index] <= ~memory[index];
  end
  assign wide = memory[index];
endmodule

module unreset (
  input  logic              clk,
  input  logic [1:0]        index,
  output logic [29:0][31:0] narrow,
  output logic [29:0][99:0] wide,
  output logic [31:0]       drawn
);
  logic [31:0] only_in_waves;
  always_ff @(posedge clk) only_in_waves <= only_in_waves + 1;
  for (genvar i = 0; i < 30; i++) begin : lane
    unreset_cell u_cell (.clk, .index, .narrow(narrow[i]), .wide(wide[i]));
  end
  initial drawn = $urandom;
endmodule
