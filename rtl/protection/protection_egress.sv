// Copies each frame to a set of links, each behind its own shaper. It holds one beat, so the
// slowest link of the set paces the input.
module protection_egress
  import protection_pkg::*;
#(
  parameter int LINKS = 2
) (
  input  logic             clk_i,
  input  logic             enable_i,  // low empties it and takes nothing
  input  shaper_config_t   shaper_i,
  input  logic [LINKS-1:0] links_i,   // read at the first beat of each frame

  input  logic             in_valid_i,
  output logic             in_ready_o,
  input  beat_t            in_beat_i,

  output logic [LINKS-1:0] out_valid_o,
  input  logic [LINKS-1:0] out_ready_i,
  output beat_t            out_beat_o
);

  logic [LINKS-1:0] links_q, pending_q, allow, sent;
  logic first_q;  // the held beat starts a frame

  assign out_valid_o = first_q ? pending_q & allow : pending_q;
  assign sent        = out_valid_o & out_ready_i;
  assign in_ready_o  = enable_i && pending_q == sent;

  always_ff @(posedge clk_i) begin
    pending_q <= pending_q & ~sent;
    if (!enable_i) begin
      pending_q       <= '0;
      out_beat_o.last <= 1'b1;
    end else if (in_valid_i && in_ready_o) begin
      out_beat_o <= in_beat_i;
      first_q    <= out_beat_o.last;
      pending_q  <= out_beat_o.last ? links_i : links_q;
      if (out_beat_o.last) links_q <= links_i;
    end
  end

  for (genvar link = 0; link < LINKS; link++) begin : gen_shapers
    protection_shaper u_shaper (
      .clk_i,
      .enable_i,
      .config_i(shaper_i),
      .sent_i  (sent[link]),
      .keep_i  (out_beat_o.keep),
      .allow_o (allow[link])
    );
  end

endmodule
