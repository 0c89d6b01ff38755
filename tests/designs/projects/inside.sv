// Signals to peek at, force and bind to, and a pad with a pull-up.
`default_nettype none
typedef enum logic [1:0] {Off, Slow, Fast} speed_e;

module inside_counter (
  input  wire        clk,
  input  wire        clear,
  output logic [7:0] count
);
  struct packed {logic [3:0] high, low;} halves;
  logic [7:0] history[2:3];
  wire  [7:0] step = 8'd1;
  wire        hold;
  assign halves = count;
  always_ff @(posedge clk) begin
    count <= clear ? 8'd0 : hold ? count : count + step;
    history[2] <= count;
    history[3] <= history[2];
  end
endmodule

module pinwright_tap (
  input  wire [7:0] count,
  output wire       hold
);
endmodule

bind inside_counter pinwright_tap tap (.*);

module inside_top #(parameter int Offset = 0) (
  input  wire         clk,
  input  wire         clear,
  input  wire speed_e speed,
  output wire [7:0]   total,
  inout  wire [1:0]   pad,
  output wire [1:0]   pad_seen
);
  wire [7:0] counts[2];
  for (genvar i = 0; i < 2; i++) begin : lane
    inside_counter u_counter (.clk, .clear, .count(counts[i]));
  end
  assign total = counts[0] + counts[1] + 8'(Offset);
  assign pad[0] = speed == Fast ? 1'b0 : 1'bz;
  pullup up[1:0] (pad);
  assign pad_seen = pad;
endmodule
`default_nettype wire
