// A FIFO that ignores a push when it is full and a pop when it is empty.
module queue #(
  parameter int Width = 16,
  parameter int Depth = 6
) (
  input  logic                       clk_i,
  input  logic                       rst_ni,
  input  logic                       flush_i,

  input  logic                       push_i,
  input  logic [Width-1:0]           data_i,
  output logic                       full_o,

  input  logic                       pop_i,
  output logic [Width-1:0]           data_o,  // one cycle after the pop
  output logic                       valid_o,
  output logic                       empty_o,

  output logic [$clog2(Depth+1)-1:0] level_o
);
  typedef logic [$clog2(Depth)-1:0] slot_t;
  typedef logic [$clog2(Depth+1)-1:0] level_t;

  logic [Width-1:0] slots_q[Depth];
  slot_t head_q, tail_q;
  logic push, pop;

  function automatic slot_t next(slot_t slot);
    return slot == slot_t'(Depth - 1) ? '0 : slot + 1'b1;
  endfunction

  assign full_o = level_o == level_t'(Depth);
  assign empty_o = level_o == '0;
  assign push = push_i && !full_o;
  assign pop = pop_i && !empty_o;

  always_ff @(posedge clk_i) begin
    if (push) slots_q[tail_q] <= data_i;
    if (pop) data_o <= slots_q[head_q];
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      valid_o <= 1'b0;
      head_q <= '0;
      tail_q <= '0;
      level_o <= '0;
    end else if (flush_i) begin
      valid_o <= 1'b0;
      head_q <= tail_q;
      level_o <= '0;
    end else begin
      valid_o <= pop;
      if (push) tail_q <= next(tail_q);
      if (pop) head_q <= next(head_q);
      level_o <= level_o + level_t'(push) - level_t'(pop);
    end
  end
endmodule
