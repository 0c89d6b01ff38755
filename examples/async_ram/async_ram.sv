// A memory behind a four-phase handshake, with one data bus for both directions.
module async_ram (
  input  logic       clk,
  input  logic       rst,
  input  logic       strobe,
  output logic       done,
  input  logic       write,
  input  logic [7:0] address,
  inout  wire [15:0] dq
);
  logic [15:0] words_q[256];
  logic [15:0] read_q;
  logic [1:0]  strobe_q;
  logic        driving_q;

  assign dq = driving_q && strobe ? read_q : 'z;

  always_ff @(posedge clk) begin
    strobe_q <= {strobe_q[0], strobe};
    done <= strobe_q[1];
    if (strobe_q[1] && !done && !rst) begin
      if (write) words_q[address] <= dq;
      read_q <= words_q[address];
      driving_q <= !write;
    end
    if (!strobe_q[1]) driving_q <= 1'b0;
    if (rst) {strobe_q, done, driving_q} <= '0;
  end
endmodule
