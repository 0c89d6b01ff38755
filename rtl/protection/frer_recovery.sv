// Sequence recovery: judges one waiting frame at a time, by the vector or the match algorithm.
// Times are in ticks.
module frer_recovery
  import frer_pkg::*;
#(
  parameter int MEMBERS = 2
) (
  input  logic               clk_i,
  input  logic               enable_i,          // low clears the counters
  input  logic               tick_i,

  input  logic               match_i,           // the match algorithm, not the vector one
  input  logic               take_untagged_i,
  input  logic [6:0]         history_length_i,  // 2 to History
  input  logic [19:0]        reset_time_i,

  input  logic [MEMBERS-1:0] waiting_i,
  input  arrival_t           arrival_i[MEMBERS],
  output logic [MEMBERS-1:0] judged_o,          // for one cycle
  output logic               pass_o,

  output logic [31:0]        counters_o[8]
);

  logic [15:0]        latest_q;
  logic [History-1:0] history_q;  // bit i: number latest_q - i has passed
  logic               take_any_q;
  logic [19:0]        timer_q;

  always_ff @(posedge clk_i) begin
    judged_o <= '0;
    if (tick_i && timer_q > 20'd1) timer_q <= timer_q - 1'b1;

    if (!enable_i) begin
      take_any_q <= 1'b1;
      timer_q    <= '0;
      for (int counter = 0; counter < 8; counter++) counters_o[counter] <= '0;
      counters_o[Resets] <= 32'd1;
    end else if (waiting_i != '0 && judged_o == '0) begin
      arrival_t frame;
      logic [15:0] ahead, behind, length;
      logic [History-1:0] leaving;
      logic pass;

      frame = arrival_i[0];
      for (int member = MEMBERS - 1; member >= 0; member--) begin
        if (waiting_i[member]) begin
          frame = arrival_i[member];
          judged_o <= MEMBERS'(1) << member;
        end
      end
      ahead  = frame.number - latest_q;
      behind = latest_q - frame.number;
      length = 16'(history_length_i);
      pass   = 1'b0;

      if (frame.errored) begin
        counters_o[Errored] <= counters_o[Errored] + 1'b1;
      end else if (!frame.numbered) begin
        counters_o[Tagless] <= counters_o[Tagless] + 1'b1;
        pass = take_untagged_i || match_i;
      end else if (take_any_q) begin
        take_any_q <= 1'b0;
        latest_q   <= frame.number;
        history_q  <= History'(1);
        pass = 1'b1;
      end else if (ahead != '0 && (match_i || ahead < length)) begin
        leaving = ~history_q >> (length - ahead) & ~({History{1'b1}} << ahead);
        if (!match_i) counters_o[Lost] <= counters_o[Lost] + 32'($countones(leaving));
        if (ahead != 16'd1) counters_o[OutOfOrder] <= counters_o[OutOfOrder] + 1'b1;
        latest_q  <= frame.number;
        history_q <= history_q << ahead | History'(1);
        pass = 1'b1;
      end else if (behind >= length) begin
        counters_o[Rogue] <= counters_o[Rogue] + 1'b1;
      end else if (history_q[behind[$clog2(History)-1:0]]) begin
        counters_o[Discarded] <= counters_o[Discarded] + 1'b1;
      end else begin
        counters_o[OutOfOrder] <= counters_o[OutOfOrder] + 1'b1;
        history_q <= history_q | History'(1) << behind;
        pass = 1'b1;
      end

      pass_o <= pass;
      if (pass) begin
        counters_o[Passed] <= counters_o[Passed] + 1'b1;
        timer_q <= reset_time_i + 1'b1;
      end
    end else if (timer_q == 20'd1) begin
      timer_q            <= '0;
      take_any_q         <= 1'b1;
      counters_o[Resets] <= counters_o[Resets] + 1'b1;
    end
  end

endmodule
