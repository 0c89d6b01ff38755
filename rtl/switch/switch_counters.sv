// The frame counters of one port. They wrap, and only reset clears them.

module switch_counters
  import switch_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_ni,

  input  logic [7:0]  count_i,  // one bit for each `counter_e`

  input  logic        read_i,
  input  counter_e    counter_i,
  output logic [31:0] value_o   // one cycle after `read_i`
);

  logic [31:0] frames_q, runts_q, oversize_q, fcs_errors_q;
  logic [31:0] source_drops_q, vlan_drops_q, filtered_q, sent_q;

  always_ff @(posedge clk_i) begin
    if (read_i) begin
      case (counter_i)
        RxFrames:      value_o <= frames_q;
        RxRunts:       value_o <= runts_q;
        RxOversize:    value_o <= oversize_q;
        RxFcsErrors:   value_o <= fcs_errors_q;
        RxSourceDrops: value_o <= source_drops_q;
        RxVlanDrops:   value_o <= vlan_drops_q;
        RxFiltered:    value_o <= filtered_q;
        default:       value_o <= sent_q;
      endcase
    end

    if (!rst_ni) begin
      {frames_q, runts_q, oversize_q, fcs_errors_q} <= '0;
      {source_drops_q, vlan_drops_q, filtered_q, sent_q} <= '0;
    end else if (count_i != '0) begin
      frames_q <= frames_q + 32'(count_i[RxFrames]);
      runts_q <= runts_q + 32'(count_i[RxRunts]);
      oversize_q <= oversize_q + 32'(count_i[RxOversize]);
      fcs_errors_q <= fcs_errors_q + 32'(count_i[RxFcsErrors]);
      source_drops_q <= source_drops_q + 32'(count_i[RxSourceDrops]);
      vlan_drops_q <= vlan_drops_q + 32'(count_i[RxVlanDrops]);
      filtered_q <= filtered_q + 32'(count_i[RxFiltered]);
      sent_q <= sent_q + 32'(count_i[TxFrames]);
    end
  end

endmodule
