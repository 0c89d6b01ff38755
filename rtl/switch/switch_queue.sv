// The frames of one ingress that have been looked up, oldest first.
//
// The oldest frame is read out to whichever of its egress ports are granted, and again to the
// others until none is left. No egress waits for another, so floods cannot deadlock.

module switch_queue
  import switch_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_ni,

  input  logic        push_i,
  input  descriptor_t descriptor_i,

  // The crossbar. `request_o` is zero while a frame is being read out.
  output descriptor_t descriptor_o,
  output ports_t      request_o,
  input  ports_t      grant_i,
  input  ports_t      room_i,
  output ports_t      word_for_o,  // who takes the buffer's read data in this cycle

  // The receiver's buffer.
  output pointer_t    head_o,
  output logic        read_o,
  output logic [8:0]  read_word_o
);

  // A frame fills at least 8 of the buffer's 512 words, so this cannot overflow.
  descriptor_t waiting_q[64];
  logic [6:0]  pushed_q, popped_q;

  logic       loaded_q;
  ports_t     targets_q, later_q;
  logic [7:0] words_left_q;

  assign read_o = targets_q != '0 && (targets_q & ~room_i) == '0;

  always_ff @(posedge clk_i) begin
    word_for_o <= '0;

    if (targets_q != '0) begin
      if (read_o) begin
        word_for_o <= targets_q;
        if (words_left_q == 1) begin
          targets_q <= '0;
          request_o <= later_q;
        end
        read_word_o <= read_word_o + 1;
        words_left_q <= words_left_q - 1;
      end
    end else if (request_o != '0) begin
      if (grant_i != '0) begin
        targets_q <= grant_i;
        later_q <= request_o & ~grant_i;
        request_o <= '0;
        read_word_o <= head_o[8:0];
        words_left_q <= words_in(descriptor_o.shape.length);
      end
    end else begin
      if (loaded_q) head_o <= head_o + 10'(words_in(descriptor_o.shape.length));
      loaded_q <= popped_q != pushed_q;
      if (popped_q != pushed_q) begin
        descriptor_o <= waiting_q[popped_q[5:0]];
        request_o <= waiting_q[popped_q[5:0]].ports;
        popped_q <= popped_q + 1;
      end
    end

    if (push_i) begin
      waiting_q[pushed_q[5:0]] <= descriptor_i;
      pushed_q <= pushed_q + 1;
    end

    if (!rst_ni) begin
      pushed_q <= '0;
      popped_q <= '0;
      loaded_q <= 1'b0;
      targets_q <= '0;
      request_o <= '0;
      word_for_o <= '0;
      head_o <= '0;
    end
  end

endmodule
