// Stops in the way that `how` selects.
module stops (
  input  logic       clk,
  input  logic [3:0] how,
  output logic       ring,
  output logic [7:0] count = 0
);
  logic [7:0] memory[4];
  always_ff @(posedge clk) begin
    count <= count + 1;
    if (how == 1) assert (0);
    if (how == 2) $error("count is %0d", count);
    if (how == 3) $fatal(1, "no more");
    if (how == 4 || how == 5) $finish;
    if (how == 5) $error("after the end");
    if (how == 6) $stop;
    if (how == 8) repeat (2000) $display("%0d %0d", count, memory[0]);
    if (how == 9) $warning("only a warning");
  end
  assign ring = how == 7 ? !ring : 1'b0;
  initial if ($test$plusargs("load")) $readmemh("absent.hex", memory);
  initial if ($test$plusargs("refuse")) $fatal(1, "bad parameter");
  final if (how == 10) $error("at the end");
endmodule
