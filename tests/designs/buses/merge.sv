// Merges the frames of three streams. With LOCK = 0 it mixes their beats.
module merge #(parameter bit LOCK = 1, parameter int WIDTH = 2) (
  input  logic clk, rst,
  input  logic [2:0] in_valid, in_last,
  output logic [2:0] in_ready,
  input  logic [2:0][WIDTH-1:0] in_data,
  output logic out_valid, out_last,
  input  logic out_ready,
  output logic [WIDTH-1:0] out_data
);
  logic [1:0] turn;
  logic in_frame;
  wire room = !out_valid || out_ready;
  wire moves = room && in_valid[turn];
  assign in_ready = 3'(room) << turn;
  always_ff @(posedge clk) begin
    if (room) {out_valid, out_last, out_data} <= {in_valid[turn], in_last[turn], in_data[turn]};
    if (moves) in_frame <= !in_last[turn];
    if (!LOCK || (moves ? in_last[turn] : !in_frame)) turn <= turn == 2 ? 0 : turn + 1;
    if (rst) {out_valid, turn, in_frame} <= '0;
  end
endmodule
