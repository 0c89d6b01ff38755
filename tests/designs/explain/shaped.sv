// A register slice with ports of every shape, which corrupts one rare value unless FIXED is set.
typedef struct packed {
  logic [3:0] tag;
  logic [7:0] value;
} item_t;

interface link_if;
  logic       valid;
  logic [7:0] value;
  modport source(output valid, value);
endinterface

module shaped #(
  parameter int STEP = 0
) (
  input  logic   clk,
  input  logic   rst,
  input  logic   in_valid[2],
  input  item_t  in_item,
  link_if.source out
);
  always_ff @(posedge clk) begin
    out.valid <= in_valid[1] && !rst;
    out.value <= in_item.value + 8'(STEP);
`ifndef FIXED
    if (in_item.tag == 4'hb) out.value <= in_item.value;
`endif
  end
endmodule
