// Stores the frames of several links until each has a verdict, then forwards those that were kept
// in the order of their verdicts. A frame that cannot fit is dropped whatever its verdict.
module protection_ingress
  import protection_pkg::*;
#(
  parameter  int LINKS     = 2,
  parameter  int WORDS     = 512,  // per link; a power of two
  localparam int LinkWidth = $clog2(LINKS)
) (
  input  logic             clk_i,
  input  logic             enable_i,  // low empties it

  // After a last beat, a link writes nothing until its verdict.
  output logic [LINKS-1:0] room_o,    // for this beat and three more
  input  logic [LINKS-1:0] write_i,
  input  beat_t            beat_i[LINKS],
  input  logic [LINKS-1:0] keep_i,    // at most one link in a cycle
  input  logic [LINKS-1:0] drop_i,

  output logic             out_valid_o,
  input  logic             out_ready_i,
  output beat_t            out_beat_o
);

  localparam int AddressWidth = $clog2(WORDS);
  localparam int Margin = 6;
  typedef logic [AddressWidth:0] pointer_t;

  if (WORDS < 32 || WORDS != 2 ** AddressWidth) begin : gen_bad_words
    $error("WORDS must be a power of two, at least 32");
  end

  beat_t words_q[LINKS][WORDS];
  pointer_t write_q[LINKS], start_q[LINKS], read_q[LINKS];
  logic [LINKS-1:0] oversize_q;

  // The link of each kept frame. A frame has at least one word, so this cannot overflow.
  logic [LinkWidth-1:0] order_q[2**(AddressWidth+LinkWidth)];
  logic [AddressWidth+LinkWidth-1:0] order_write_q, order_read_q;
  logic [LinkWidth-1:0] kept_link;

  always_comb begin
    kept_link = '0;
    for (int link = 1; link < LINKS; link++) if (keep_i[link]) kept_link = LinkWidth'(link);
  end

  for (genvar link = 0; link < LINKS; link++) begin : gen_links
    always_ff @(posedge clk_i) begin
      room_o[link] <= pointer_t'(write_q[link] - read_q[link]) < pointer_t'(WORDS - Margin);
      if (!enable_i) begin
        write_q[link]    <= '0;
        start_q[link]    <= '0;
        oversize_q[link] <= 1'b0;
      end else if (write_i[link]) begin
        words_q[link][write_q[link][AddressWidth-1:0]] <= beat_i[link];
        if (pointer_t'(write_q[link] - start_q[link]) < pointer_t'(WORDS - Margin - 1)) begin
          write_q[link] <= write_q[link] + 1'b1;
        end else begin
          oversize_q[link] <= 1'b1;
        end
      end else if (keep_i[link] && !oversize_q[link]) begin
        start_q[link] <= write_q[link];
      end else if (keep_i[link] || drop_i[link]) begin
        write_q[link]    <= start_q[link];
        oversize_q[link] <= 1'b0;
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (!enable_i) begin
      out_valid_o   <= 1'b0;
      order_write_q <= '0;
      order_read_q  <= '0;
      for (int link = 0; link < LINKS; link++) read_q[link] <= '0;
    end else begin
      if ((keep_i & ~oversize_q) != '0) begin
        order_q[order_write_q] <= kept_link;
        order_write_q          <= order_write_q + 1'b1;
      end
      if (out_ready_i) out_valid_o <= 1'b0;
      if (order_read_q != order_write_q && (out_ready_i || !out_valid_o)) begin
        logic [LinkWidth-1:0] link;
        beat_t beat;
        link = order_q[order_read_q];
        beat = words_q[link][read_q[link][AddressWidth-1:0]];
        out_valid_o  <= 1'b1;
        out_beat_o   <= beat;
        read_q[link] <= read_q[link] + 1'b1;
        if (beat.last) order_read_q <= order_read_q + 1'b1;
      end
    end
  end

endmodule
