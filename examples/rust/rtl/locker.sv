// Sixteen lockers. Storing a word gives a ticket of the design's own choosing, and the ticket
// fetches the word once. Answers come in the cycle after the request.

module locker (
  input  logic        clk_i,
  input  logic        rst_ni,
  input  logic        store_i,
  input  logic        fetch_i,
  input  logic [15:0] word_i,
  input  logic [7:0]  ticket_i,
  output logic        ok_o,
  output logic [15:0] word_o,
  output logic [7:0]  ticket_o
);

  logic [15:0] words_q[16];
  logic [3:0]  keys_q[16];
  logic [15:0] used_q;
  logic [7:0]  next_q;  // a key, then a locker

  always_ff @(posedge clk_i) begin
    next_q <= next_q * 5 + 1;
    ok_o <= 1'b0;
    if (store_i && !used_q[next_q[3:0]]) begin
      words_q[next_q[3:0]] <= word_i;
      keys_q[next_q[3:0]] <= next_q[7:4];
      used_q[next_q[3:0]] <= 1'b1;
      ticket_o <= next_q;
      ok_o <= 1'b1;
    end else if (fetch_i && used_q[ticket_i[3:0]] && keys_q[ticket_i[3:0]] == ticket_i[7:4]) begin
      word_o <= words_q[ticket_i[3:0]];
      used_q[ticket_i[3:0]] <= 1'b0;
      ok_o <= 1'b1;
    end
    if (!rst_ni) begin
      used_q <= '0;
      next_q <= '0;
    end
  end

endmodule
