// What the APS and FRER designs share. Frames travel 32 bits at a time, first byte in bits 7:0,
// without preamble or FCS. Only a frame's last beat may be partial.
package protection_pkg;

  typedef struct packed {
    logic        last;
    logic [3:0]  keep;
    logic [31:0] data;
  } beat_t;

  typedef struct packed {
    logic [18:0] rate;   // bytes per cycle, with 16 fraction bits
    logic [15:0] burst;  // bytes
  } shaper_config_t;

  // Converts between a header field and its two bytes as they lie in a beat.
  function automatic logic [15:0] swap_bytes(logic [15:0] field);
    return {field[7:0], field[15:8]};
  endfunction

endpackage
