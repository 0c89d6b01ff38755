// Keeps outstanding transactions in slots and picks the next one to answer.
//
// Transactions with the same ID are answered oldest first. Among different IDs the pick goes round
// robin, so they overtake one another. All outputs come from registers.
module axi_ram_order #(
  parameter  int unsigned IdWidth   = 4,
  parameter  int unsigned Slots     = 4,
  localparam int unsigned SlotWidth = $clog2(Slots)
) (
  input  logic                 clk_i,
  input  logic                 rst_ni,

  // A new transaction takes the slot `free_slot_o`. Push only while `free_o` is high.
  output logic                 free_o,
  output logic [SlotWidth-1:0] free_slot_o,
  input  logic                 push_i,
  input  logic [IdWidth-1:0]   push_id_i,

  // `serve_i` passes the turn on. With `last_i` it also frees the picked slot.
  output logic                 pick_o,
  output logic [SlotWidth-1:0] pick_slot_o,
  output logic [IdWidth-1:0]   pick_id_o,
  input  logic                 serve_i,
  input  logic                 last_i
);

  logic [Slots-1:0]     used_q;
  logic [IdWidth-1:0]   id_q[Slots];
  logic [Slots-1:0]     older_q[Slots];  // the slots with the same ID that must finish first
  logic [SlotWidth-1:0] turn_q;

  logic [Slots-1:0] eligible, same_id, pushed, freed;

  for (genvar slot = 0; slot < Slots; slot++) begin : gen_slot
    assign eligible[slot] = used_q[slot] && older_q[slot] == '0;
    assign same_id[slot] = used_q[slot] && id_q[slot] == push_id_i;

    always_ff @(posedge clk_i) begin
      if (pushed[slot]) id_q[slot] <= push_id_i;
      older_q[slot] <= (pushed[slot] ? same_id : older_q[slot]) & ~freed;
    end
  end

  always_comb begin
    free_slot_o = '0;
    pick_slot_o = '0;
    for (int slot = Slots - 1; slot >= 0; slot--) begin
      if (!used_q[slot]) free_slot_o = SlotWidth'(slot);
      if (eligible[turn_q+SlotWidth'(slot)]) pick_slot_o = turn_q + SlotWidth'(slot);
    end
  end

  assign free_o = !(&used_q);
  assign pick_o = |eligible;
  assign pick_id_o = id_q[pick_slot_o];
  assign pushed = Slots'(push_i) << free_slot_o;
  assign freed = Slots'(serve_i && last_i) << pick_slot_o;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      used_q <= '0;
      turn_q <= '0;
    end else begin
      used_q <= (used_q | pushed) & ~freed;
      if (serve_i) turn_q <= pick_slot_o + 1'b1;
    end
  end

endmodule
