// A wire between two streams, whose C code misbehaves in cycle 40 as a plusarg says.
module hazards (
  input  logic       clk,
  input  logic       rst,
  input  logic       in_valid,
  output logic       in_ready,
  input  logic [7:0] in_data,
  output logic       out_valid,
  input  logic       out_ready,
  output logic [7:0] out_data
);
  import "DPI-C" function int misbehave(input string how);

  string how = "";
  int    cycle_q;

  initial void'($value$plusargs("how=%s", how));

  assign {out_valid, in_ready, out_data} = {in_valid, out_ready, in_data};

  always_ff @(posedge clk) begin
    cycle_q <= rst ? 0 : cycle_q + 1;
    if (!rst && cycle_q == 40) begin
      if (misbehave(how) != 1) $error("C state outlived a run");
    end
  end
endmodule
