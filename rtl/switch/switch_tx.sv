// The transmitter of one port: sends one frame at a time, and adds, replaces or removes its tag.
// An edited frame is padded to 64 bytes and gets a new FCS. Any other keeps the FCS it came with.

module switch_tx
  import switch_pkg::*;
  import fcs_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_ni,

  output logic        idle_o,
  input  logic        start_i,
  input  shape_t      shape_i,
  input  vid_t        vid_i,
  input  logic        untagged_i,

  // The frame as it was received. A word may still come in the cycle after `room_o` falls.
  output logic        room_o,
  input  logic        word_valid_i,
  input  logic [63:0] word_i,

  output logic [63:0] tdata_o,
  output logic [7:0]  tkeep_o,
  output logic        tlast_o,
  output logic        tvalid_o,
  input  logic        tready_i
);

  typedef enum logic [1:0] {Keep, Replace, Insert, Remove} edit_e;

  logic [63:0] fifo_q[4];
  logic [2:0]  pushed_q, popped_q;

  edit_e       edit_q;
  logic [31:0] tag_q;         // in wire order
  logic [2:0]  padding_q;
  logic [7:0]  words_left_q;  // to come in
  logic [10:0] bytes_left_q;  // to go out
  logic [1:0]  step_q;        // 0, 1 (the word with the tag), then 2
  logic [31:0] carry_q;       // the half word held over while the frame is shifted by a tag
  logic [31:0] fcs_q;

  assign room_o = 3'(pushed_q - popped_q) <= 2;

  always_ff @(posedge clk_i) begin
    if (tready_i) tvalid_o <= 1'b0;

    if (idle_o) begin
      if (start_i) begin : start
        automatic logic [10:0] length = shape_i.length;
        padding_q <= '0;
        if (!untagged_i && !shape_i.has_tag) begin
          edit_q <= Insert;
          length += 4;
        end else if (untagged_i && shape_i.has_tag) begin
          edit_q <= Remove;
          length -= 4;
          if (length < MinLength) begin
            padding_q <= 3'(MinLength - length);
            length = MinLength;
          end
        end else begin
          edit_q <= untagged_i || shape_i.tci.vid == vid_i ? Keep : Replace;
        end
        tag_q <= {vid_i[7:0], shape_i.tci.pcp_dei, vid_i[11:8], 16'h0081};
        words_left_q <= words_in(shape_i.length);
        bytes_left_q <= length;
        step_q <= '0;
        fcs_q <= FcsInit;
        idle_o <= 1'b0;
      end
    end else if ((tready_i || !tvalid_o) && (pushed_q != popped_q || words_left_q == 0)) begin : step
      automatic logic [63:0] word = fifo_q[popped_q[1:0]];
      automatic logic [63:0] out = word;
      automatic logic send = 1'b1;

      if (edit_q != Keep) begin
        if (step_q == 1) begin
          out = {tag_q, word[31:0]};
          send = edit_q != Remove;
        end else if (step_q == 2 && edit_q != Replace) begin
          out = {word[31:0], carry_q};
        end
        carry_q <= send ? word[63:32] : word[31:0];
        if (step_q != 2) step_q <= step_q + 1;

        if (bytes_left_q < 4) begin
          out = 64'(32'(~fcs_q)) >> {3'd4 - bytes_left_q[2:0], 3'b0};
        end else if (send) begin : check
          automatic logic [3:0] covered = bytes_left_q < 12 ? bytes_left_q[3:0] - 4'd4 : 4'd8;
          automatic logic [31:0] fcs;
          if (covered != 8) out &= ~({64{1'b1}} << {covered[2:0] - padding_q, 3'b0});
          fcs = fcs_step(fcs_q, out, covered);
          out |= 64'(32'(~fcs)) << {covered, 3'b0};
          fcs_q <= fcs;
        end
      end

      if (send) begin
        tvalid_o <= 1'b1;
        tdata_o <= out;
        tlast_o <= bytes_left_q <= 8;
        tkeep_o <= bytes_left_q < 8 ? ~(8'hff << bytes_left_q[2:0]) : 8'hff;
        idle_o <= bytes_left_q <= 8;
        bytes_left_q <= bytes_left_q - 8;
      end
      if (words_left_q != 0) begin
        popped_q <= popped_q + 1;
        words_left_q <= words_left_q - 1;
      end
    end

    if (word_valid_i) begin
      fifo_q[pushed_q[1:0]] <= word_i;
      pushed_q <= pushed_q + 1;
    end

    if (!rst_ni) begin
      idle_o <= 1'b1;
      tvalid_o <= 1'b0;
      pushed_q <= '0;
      popped_q <= '0;
    end
  end

endmodule
