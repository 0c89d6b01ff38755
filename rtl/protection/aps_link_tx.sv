// Sends continuity checks and APS frames on one link, ahead of client frames and outside the
// shaper. Times are in ticks.
module aps_link_tx
  import protection_pkg::*;
  import aps_pkg::*;
#(
  parameter logic [7:0] STATION = 8'd1,  // the maintenance end point, and the source address's end
  parameter logic       PATH    = Working
) (
  input  logic        clk_i,
  input  logic        enable_i,
  input  logic        tick_i,

  input  mode_t       mode_i,
  input  logic [2:0]  level_i,
  input  logic [2:0]  period_code_i,
  input  logic [15:0] continuity_interval_i,
  input  logic [15:0] refresh_i,
  input  message_t    state_i,

  input  logic        client_valid_i,
  output logic        client_ready_o,
  input  beat_t       client_beat_i,

  output logic        link_valid_o,
  input  logic        link_ready_i,
  output beat_t       link_beat_o
);

  localparam logic [15:0] RepeatTicks = 16'd33;

  logic        client_frame_q, oam_frame_q, aps_frame_q, continuity_due_q;
  logic [4:0]  word_q;
  logic [15:0] continuity_timer_q, aps_timer_q;
  logic [1:0]  repeats_q;
  message_t    message_q;
  logic        aps_due, advance;

  assign aps_due = PATH == Protection && (aps_timer_q == '0 || message_q != state_i);
  assign advance = link_ready_i || !link_valid_o;
  assign client_ready_o =
      advance && (client_frame_q || !(oam_frame_q || aps_due || continuity_due_q));

  // An APS frame is padded to 60 bytes. A continuity check has 89.
  function automatic beat_t oam_beat();
    logic [31:0] wire_order;
    logic bridged, last;
    bridged = message_q.path || !mode_i.one_to_one;
    last = word_q == (aps_frame_q ? 5'd14 : 5'd22);
    case (word_q)
      5'd0: wire_order = 32'h0180_c200;
      5'd1: wire_order = {13'h0006, level_i, 16'h0200};
      5'd2: wire_order = {23'd0, PATH, STATION};
      5'd3: wire_order = {OamEtherType, level_i, 5'd0, aps_frame_q ? ApsOpcode : ContinuityOpcode};
      5'd4: begin
        wire_order = {5'd0, period_code_i, 8'd70, 16'd0};
        if (aps_frame_q) begin
          wire_order = {16'd4, message_q.request, 1'b1, mode_i.one_to_one, mode_i.bidirectional,
                        mode_i.revertive, 7'd0, message_q.path};
        end
      end
      5'd5: wire_order = aps_frame_q ? {7'd0, bridged, 24'd0} : {24'd0, STATION};
      // The association has no domain name, and is called "W" or "P".
      5'd6: wire_order = aps_frame_q ? '0 : {24'h01_02_01, PATH == Working ? "W" : "P"};
      default: wire_order = '0;
    endcase
    return '{last, last && !aps_frame_q ? 4'b0001 : 4'b1111,
             {swap_bytes(wire_order[15:0]), swap_bytes(wire_order[31:16])}};
  endfunction

  always_ff @(posedge clk_i) begin
    if (tick_i && aps_timer_q != '0) aps_timer_q <= aps_timer_q - 1'b1;

    if (advance) begin
      link_valid_o <= 1'b0;
      if (oam_frame_q) begin
        beat_t beat;
        beat = oam_beat();
        link_valid_o <= 1'b1;
        link_beat_o  <= beat;
        oam_frame_q  <= !beat.last;
        word_q       <= word_q + 1'b1;
      end else if (client_ready_o) begin
        if (client_valid_i) begin
          link_valid_o   <= 1'b1;
          link_beat_o    <= client_beat_i;
          client_frame_q <= !client_beat_i.last;
        end
      end else begin
        oam_frame_q <= 1'b1;
        aps_frame_q <= aps_due;
        word_q      <= '0;
        if (aps_due) begin
          // A new message goes out three times in quick succession.
          logic [1:0] repeats;
          repeats = message_q != state_i ? 2'd2 : repeats_q - 2'(repeats_q != '0);
          message_q   <= state_i;
          repeats_q   <= repeats;
          aps_timer_q <= repeats != '0 ? RepeatTicks : refresh_i;
        end else begin
          continuity_due_q <= 1'b0;
        end
      end
    end

    if (tick_i) begin
      continuity_timer_q <= continuity_timer_q + 1'b1;
      if (continuity_timer_q >= continuity_interval_i) begin
        continuity_timer_q <= 16'd1;
        continuity_due_q   <= 1'b1;
      end
    end

    if (!enable_i) begin
      link_valid_o       <= 1'b0;
      client_frame_q     <= 1'b0;
      oam_frame_q        <= 1'b0;
      continuity_due_q   <= 1'b1;
      continuity_timer_q <= 16'd1;
      aps_timer_q        <= '0;
      repeats_q          <= 2'd3;
      message_q          <= '{NoRequest, Working};
    end
  end

endmodule
