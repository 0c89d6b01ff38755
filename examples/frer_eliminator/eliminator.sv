// A minimal FRER eliminator: two byte-wide member ports, one frame buffer and a history of 32.
// It has no registers and no reset timer, leaves the R-TAG in, and passes a number that is exactly
// 32 ahead.
module eliminator (
  input  logic        clock,
  input  logic        reset,

  input  logic        red_vld,
  output logic        red_rdy,
  input  logic [7:0]  red_byte,
  input  logic        red_eof,

  input  logic        blue_vld,
  output logic        blue_rdy,
  input  logic [7:0]  blue_byte,
  input  logic        blue_eof,

  output logic        merged_vld,
  input  logic        merged_rdy,
  output logic [7:0]  merged_byte,
  output logic        merged_eof,

  output logic [31:0] n_passed,
  output logic [31:0] n_dropped
);

  typedef enum logic [1:0] {
    Choose,
    Receive,
    Decide,
    Send
  } state_e;

  state_e      state;
  logic        from_blue, started;
  logic [7:0]  buffer[2048];
  logic [10:0] last, position;
  logic [15:0] latest;
  logic [31:0] seen;

  assign red_rdy     = state == Receive && !from_blue;
  assign blue_rdy    = state == Receive && from_blue;
  assign merged_vld  = state == Send;
  assign merged_byte = buffer[position];
  assign merged_eof  = position == last;

  always_ff @(posedge clock) begin
    case (state)
      Choose: begin
        position  <= '0;
        from_blue <= !red_vld;
        if (red_vld || blue_vld) state <= Receive;
      end
      Receive:
      if (from_blue ? blue_vld : red_vld) begin
        buffer[position] <= from_blue ? blue_byte : red_byte;
        position         <= position + 1'b1;
        last             <= position;
        if (from_blue ? blue_eof : red_eof) state <= Decide;
      end
      Decide: begin
        logic [10:0] tag;
        logic [15:0] number, ahead, behind;
        logic numbered, pass;
        tag      = {buffer[12], buffer[13]} == 16'h8100 ? 11'd16 : 11'd12;
        numbered = {buffer[tag], buffer[tag+1]} == 16'hf1c1;
        number   = {buffer[tag+4], buffer[tag+5]};
        ahead    = number - latest;
        behind   = latest - number;
        pass     = 1'b0;
        if (numbered && (!started || (ahead != 0 && ahead <= 32))) begin
          seen    <= started ? seen << ahead | 32'd1 : 32'd1;
          latest  <= number;
          started <= 1'b1;
          pass = 1'b1;
        end else if (numbered && behind < 32) begin
          seen[behind[4:0]] <= 1'b1;
          pass = !seen[behind[4:0]];
        end
        n_passed  <= n_passed + 32'(pass);
        n_dropped <= n_dropped + (pass ? 32'd0 : 32'd1);
        position  <= '0;
        state     <= pass ? Send : Choose;
      end
      Send:
      if (merged_rdy) begin
        position <= position + 1'b1;
        if (merged_eof) state <= Choose;
      end
    endcase

    if (reset) begin
      state     <= Choose;
      started   <= 1'b0;
      n_passed  <= '0;
      n_dropped <= '0;
    end
  end

endmodule
