// The receiver of one port: stores each frame, checks its length and FCS, and hands the header of
// a good one to the lookup engine. A bad frame's space is taken back at once.
//
// TKEEP is read on the last beat only, and its ones start at byte 0.

module switch_rx
  import switch_pkg::*;
  import fcs_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_ni,

  input  logic [63:0] tdata_i,
  input  logic [7:0]  tkeep_i,
  input  logic        tlast_i,
  input  logic        tvalid_i,
  output logic        tready_o,

  // The header stays until the engine has taken it.
  output logic        header_valid_o,
  output mac_t        destination_o,
  output mac_t        source_o,
  output shape_t      shape_o,
  input  logic        header_taken_i,

  // The buffer. Words before `head_i` are free; a read takes one cycle.
  input  pointer_t    head_i,
  input  logic        read_i,
  input  logic [8:0]  read_word_i,
  output logic [63:0] read_data_o,

  // One-cycle pulses at the end of a frame: any frame, a runt, an oversize one, a bad FCS.
  output logic [3:0]  count_o
);

  // No legal frame has a beat with this index. Such beats are taken and not stored.
  localparam logic [7:0] Overlong = words_in(MaxTagged);

  logic [63:0] buffer_q[512];
  logic [63:0] first_q, second_q;
  logic [31:0] fcs_q;
  logic [7:0]  beat_q;
  pointer_t    start_q, tail_q;

  function automatic mac_t from_wire(logic [47:0] b);
    return {b[7:0], b[15:8], b[23:16], b[31:24], b[39:32], b[47:40]};
  endfunction

  // The eighth beat is the first that can end a good frame, which needs the header registers.
  assign tready_o = (tail_q ^ head_i) != BufferWords && !(header_valid_o && beat_q >= 7);

  always_ff @(posedge clk_i) begin
    if (read_i) read_data_o <= buffer_q[read_word_i];
  end

  always_ff @(posedge clk_i) begin
    count_o <= '0;
    if (header_taken_i) header_valid_o <= 1'b0;

    if (tvalid_i && tready_o) begin : beat
      automatic logic [3:0] bytes = tlast_i ? 4'($countones(tkeep_i)) : 4'd8;
      automatic logic [31:0] fcs = fcs_step(fcs_q, tdata_i, bytes);
      buffer_q[tail_q[8:0]] <= tdata_i;

      if (!tlast_i) begin
        fcs_q <= fcs;
        if (beat_q == 0) first_q <= tdata_i;
        if (beat_q == 1) second_q <= tdata_i;
        if (beat_q != Overlong) begin
          beat_q <= beat_q + 1;
          tail_q <= tail_q + 1;
        end
      end else begin : frame_end
        automatic logic [10:0] length = {beat_q, 3'b0} + 11'(bytes);
        automatic logic has_tag = second_q[47:32] == 16'h0081;
        automatic logic runt = length < MinLength;
        automatic logic oversize = length > (has_tag ? MaxTagged : MaxUntagged);
        automatic logic fcs_error = !runt && !oversize && fcs != FcsResidue;
        count_o <= {fcs_error, oversize, runt, 1'b1};
        fcs_q <= FcsInit;
        beat_q <= '0;
        if (runt || oversize || fcs_error) begin
          tail_q <= start_q;
        end else begin
          start_q <= tail_q + 1;
          tail_q <= tail_q + 1;
          header_valid_o <= 1'b1;
          destination_o <= from_wire(first_q[47:0]);
          source_o <= from_wire({second_q[31:0], first_q[63:48]});
          shape_o <= {has_tag, has_tag ? {second_q[55:48], second_q[63:56]} : 16'd0, length};
        end
      end
    end

    if (!rst_ni) begin
      header_valid_o <= 1'b0;
      fcs_q <= FcsInit;
      beat_q <= '0;
      start_q <= '0;
      tail_q <= '0;
    end
  end

endmodule
