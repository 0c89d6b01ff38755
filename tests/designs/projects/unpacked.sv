typedef struct {
  logic [3:0] kind;
  logic       valid;
} head_t;

typedef struct {
  head_t head;
`ifdef OLD  // Version 5.006 cannot index an unpacked array in a struct.
  logic [0:1][7:0] lanes;
`else
  logic [7:0] lanes[2];
`endif
} item_t;

typedef struct packed {
  logic [2:0] high;
  logic       low;
} flat_t;

module unpacked (
  input  logic  clk,
  input  item_t in,
  input  head_t more[2],
  input  flat_t flat,
  output item_t out
);
  head_t held;

  always_ff @(posedge clk) {held.kind, held.valid} <= {in.head.kind, in.head.valid};
  always_comb begin
    out.head.kind  = held.kind + more[1].kind;
    out.head.valid = flat.low;
    out.lanes      = '{in.lanes[1], in.lanes[0]};
  end
endmodule
