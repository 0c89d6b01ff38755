// Calls C, is called by C, and reads the bench's memory.
module dpi
  import pinwright_pkg::*;
(
  input  logic        clk,
  input  logic [31:0] offset,
  input  logic [31:0] address,
  output logic [31:0] from_c,
  output logic [31:0] from_memory
);
  import "DPI-C" context function int scaled(input int value);
  export "DPI-C" function get_offset;
  function int get_offset();
    return offset;
  endfunction

  always_ff @(posedge clk) begin
    from_c <= scaled(address);
    if (address != 0) begin
      from_memory <= 32'(pinwright_memory_read("ram", 64'(address), 4));
      pinwright_memory_write("ram", 0, 1, 64'(address));
    end
  end
endmodule
