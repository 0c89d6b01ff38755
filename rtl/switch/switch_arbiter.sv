// Connects each idle egress to one of the ingress ports that want it, in turn.

module switch_arbiter
  import switch_pkg::*;
#(
  parameter int unsigned Ports = 4
) (
  input  logic               clk_i,
  input  logic               rst_ni,

  input  ports_t [Ports-1:0] request_i,  // by ingress
  output ports_t [Ports-1:0] grant_o,    // by ingress, for one cycle

  input  logic   [Ports-1:0] idle_i,     // by egress
  output logic   [Ports-1:0] start_o,    // by egress, in the cycle of its grant
  output port_t  [Ports-1:0] source_o    // by egress, until its next grant
);

  always_ff @(posedge clk_i) begin : arbitrate
    automatic ports_t wanted = '0;
    for (int i = 0; i < Ports; i++) wanted |= request_i[i];
    wanted &= 8'(idle_i) & ~8'(start_o);

    start_o <= '0;
    grant_o <= '0;
    if (wanted != '0) begin
      for (int e = 0; e < Ports; e++) begin
        if (wanted[e]) begin : egress
          automatic ports_t bidders = '0;
          // An ingress withdraws its request one cycle after a grant.
          for (int i = 0; i < Ports; i++) bidders[i] = request_i[i][e] && grant_o[i] == '0;
          if (bidders != '0) begin : grant
            automatic port_t winner = next_turn(bidders, source_o[e]);
            source_o[e] <= winner;
            start_o[e] <= 1'b1;
            grant_o[winner][e] <= 1'b1;
          end
        end
      end
    end

    if (!rst_ni) begin
      start_o <= '0;
      grant_o <= '0;
      source_o <= '0;
    end
  end

endmodule
