// A shell for the bench. The ports of a module whose name starts with `pinwright_` are pins wherever
// it is bound: the bench drives its outputs and reads its inputs.
/* verilator lint_off UNDRIVEN */
/* verilator lint_off UNUSEDSIGNAL */
module pinwright_debug (
  output logic        valid,
  output logic        clear,
  input  logic [15:0] peak
);
endmodule

bind lane pinwright_debug debug (.valid(debug_valid), .clear(debug_clear), .peak(peak_q));
