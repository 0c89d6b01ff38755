// {% if passed %}Checks{% else %}Shows a fault in{% endif %} {{ top }}. Written by Pinwright, which is not needed to run it.
//
{%- for line in story %}
// > {{ line }}
{%- endfor %}
//
{%- if passed %}
// This bench drives the inputs of that run, and demands the answers that passed its checks. It
// prints PASS, or prints FAIL and ends with $fatal.
{%- else if own_check %}
// This bench drives the inputs of the failing run. The check that failed is the design's own, so
// the design reports the fault itself.
{%- else %}
// This bench drives the inputs of the failing run. If the design answers as it did then, the fault
// is there: the bench prints FAIL and ends with $fatal. At the first other answer it prints PASS,
// which says that this fault is gone and judges nothing else.
{%- endif %}
{%- if has_random_bits && !passed && !zero_state %}
// The run started from random state, which other simulators do not have. The answers that came
// from it cannot be judged in two states, and in four they count as the same if they are unknown.
{%- endif %}
//
// $ {{ icarus }}
// $ {{ verilator }}
//
// With +waves, it writes repro.vcd.

`timescale 1ps / 1ps
/* verilator lint_off WIDTH */
module pinwright_repro;
{{ items }}
{% if !outputs.is_empty() %}
  // For each output: its value in the recorded run, the bits that meant something, and those of them
  // that came from state that nothing had set.
{%- for output in outputs %}
  logic [{{ output.width - 1 }}:0] pw_seen_{{ output.suffix }} = 0, pw_meant_{{ output.suffix }} = 0, pw_random_{{ output.suffix }} = 0;
{%- endfor %}
  logic pw_last_edge = 0, pw_lost_control = 0;

  task automatic pw_compare(input string name, input logic is_handshake,
                            input logic [{{ widest - 1 }}:0] actual, seen, meant, random);
    logic differs, unknown;
`ifdef VERILATOR
    differs = |((actual ^ seen) & meant{% if !zero_state %} & ~random{% endif %});
`else
{%- if passed %}
    unknown = (^(actual & meant & ~random)) === 1'bx;
    differs = unknown || (|((actual ^ seen) & meant & ~random));
{%- else %}
    // An unknown bit may be the recorded one, unless the fault was a value that the design had set.
    unknown = (^(actual & meant)) === 1'bx;
    pw_lost_control = pw_lost_control | (unknown & is_handshake);
    unknown = (^(actual & meant & ~random)) === 1'bx;
    differs = (|((actual ^ seen) & meant)) === 1'b1 || (unknown && pw_last_edge && !pw_lost_control);
{%- endif %}
`endif
    if (differs) begin
{%- if passed %}
      $display("FAIL: at %0d ps, %s: expected 'h%0h, actual 'h%0h", $time, name, seen, actual);
      $fatal(1);
{%- else %}
      $display("PASS: the fault does not show. At %0d ps, %s is 'h%0h; the failing run had 'h%0h.",
               $time, name, actual, seen);
      $finish;
{%- endif %}
      #1;
    end
  endtask

  task automatic pw_sample;
{%- for output in outputs %}
    pw_compare({{ output.label }}, {{ u8::from(output.is_handshake.clone()) }}, {{ output.net }}, pw_seen_{{ output.suffix }}, pw_meant_{{ output.suffix }}, pw_random_{{ output.suffix }});
{%- endfor %}
  endtask
{% endif %}
  initial begin
`ifndef VERILATOR
    if ($test$plusargs("waves")) begin
      $dumpfile("repro.vcd");
      $dumpvars;
    end
`endif
{{- steps }}
    #1;
{%- if passed %}
    $display("PASS: every answer was as recorded.");
    $finish;
{%- else if own_check %}
    $display("The stimulus has ended. The fault is there if the design reported this: %s",
             {{ message }});
    $finish;
{%- else %}
    $display("FAIL: %s: %s", {{ rule }}, {{ message }});
    $fatal(1);
{%- endif %}
  end
endmodule
/* verilator lint_on WIDTH */

// What Pinwright gives a design that sets no time scale.
`timescale 1ns / 1ps

