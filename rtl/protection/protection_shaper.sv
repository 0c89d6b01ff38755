// A token bucket. A frame may start while the bucket is not in debt, and pays as it goes, so its
// length need not be known. Any interval t carries at most burst + rate * t + one frame.
module protection_shaper
  import protection_pkg::*;
(
  input  logic           clk_i,
  input  logic           enable_i,  // low keeps the bucket full
  input  shaper_config_t config_i,
  input  logic           sent_i,    // a beat leaves
  input  logic [3:0]     keep_i,    // its bytes
  output logic           allow_o    // never falls between frames
);

  // Bytes short of a full bucket, with 16 fraction bits.
  logic [39:0] used_q;

  always_ff @(posedge clk_i) begin
    logic [39:0] used;
    used = used_q;
    if (sent_i) used += 40'($countones(keep_i)) << 16;
    used_q <= enable_i && used > 40'(config_i.rate) ? used - 40'(config_i.rate) : '0;
  end

  assign allow_o = used_q[39:16] <= 24'(config_i.burst);

endmodule
