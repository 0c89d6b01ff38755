// A minimal 1+1 unidirectional protection group: byte-wide, with no buffers, no registers and no
// frames of its own. Each end sends on both paths and selects by its loss-of-signal inputs.
module selector (
  input  logic            clk,
  input  logic            rst,

  input  logic [23:0]     restore_cycles,
  input  logic [1:0]      west_command,  // for one cycle: 1 clear, 2 lockout, 3 forced switch
  input  logic [1:0]      east_command,
  output logic [1:0]      on_spare,

  input  logic [1:0]      add_tvalid,
  output logic [1:0]      add_tready,
  input  logic [1:0][7:0] add_tdata,
  input  logic [1:0]      add_tlast,

  output logic [1:0]      drop_tvalid,
  input  logic [1:0]      drop_tready,
  output logic [1:0][7:0] drop_tdata,
  output logic [1:0]      drop_tlast,

  // West main, west spare, east main, east spare.
  output logic [3:0]      send_tvalid,
  input  logic [3:0]      send_tready,
  output logic [3:0][7:0] send_tdata,
  output logic [3:0]      send_tlast,

  input  logic [3:0]      line_tvalid,
  output logic [3:0]      line_tready,
  input  logic [3:0][7:0] line_tdata,
  input  logic [3:0]      line_tlast,
  input  logic [3:0]      signal_lost
);

  localparam logic [1:0] Clear = 2'd1, Lockout = 2'd2, Force = 2'd3;

  for (genvar side = 0; side < 2; side++) begin : gen_ends
    localparam int Main = 2 * side, Spare = Main + 1;

    logic [1:0]  command, standing, sent, passing, sinking;
    logic [23:0] countdown;

    assign command = side == 0 ? west_command : east_command;

    always_ff @(posedge clk) begin
      if (standing == Lockout || signal_lost[Spare]) {on_spare[side], countdown} <= '0;
      else if (standing == Force) {on_spare[side], countdown} <= {1'b1, 24'd0};
      else if (signal_lost[Main]) {on_spare[side], countdown} <= {1'b1, restore_cycles};
      else if (countdown != '0) countdown <= countdown - 1'b1;
      else on_spare[side] <= 1'b0;

      if (command != '0 && (command != Force || standing != Lockout)) standing <= command;
      else if (standing == Force && signal_lost[Spare]) standing <= Clear;
      if (command == Clear) countdown <= '0;

      if (rst) {on_spare[side], countdown, standing} <= {1'b0, 24'd0, Clear};
    end

    assign send_tvalid[Main+:2] = {2{add_tvalid[side]}} & ~sent;
    assign send_tdata[Main+:2]  = {2{add_tdata[side]}};
    assign send_tlast[Main+:2]  = {2{add_tlast[side]}};
    assign add_tready[side]     = &(sent | send_tready[Main+:2]);

    assign line_tready[Main+:2] = sinking | passing & {2{drop_tready[side]}};
    assign drop_tvalid[side]    = |(passing & line_tvalid[Main+:2]);
    assign drop_tdata[side]     = passing[1] ? line_tdata[Spare] : line_tdata[Main];
    assign drop_tlast[side]     = passing[1] ? line_tlast[Spare] : line_tlast[Main];

    always_ff @(posedge clk) begin
      sent <= add_tready[side] ? '0 : sent | send_tvalid[Main+:2] & send_tready[Main+:2];
      for (int path = 0; path < 2; path++) begin
        if (line_tvalid[Main+path] && line_tready[Main+path]) begin
          if (line_tlast[Main+path]) {passing[path], sinking[path]} <= '0;
        end else if (line_tvalid[Main+path] && !passing[path]) begin
          if (on_spare[side] != 1'(path)) sinking[path] <= 1'b1;
          else if (passing == '0) passing[path] <= 1'b1;
        end
      end
      if (rst) {sent, passing, sinking} <= '0;
    end
  end

endmodule
