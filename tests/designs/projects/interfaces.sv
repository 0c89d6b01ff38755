// Interface ports: with a modport, as an array, and with no modport.
interface stream_if #(parameter int Width = 8) (input logic clk);
  logic             valid, ready;
  logic [Width-1:0] data;
  modport sink(input clk, valid, data, output ready);
  modport source(input clk, ready, output valid, data);
endinterface

interface flag_if;
  logic set, seen;
endinterface

module interfaces #(parameter int Lanes = 2) (
  input logic      clk,
  stream_if.sink   in,
  stream_if.source out[Lanes],
  flag_if          flag
);
  assign in.ready = out[0].ready;
  assign flag.seen = flag.set;
  for (genvar i = 0; i < Lanes; i++) begin : lane
    always_ff @(posedge in.clk) begin
      out[i].valid <= in.valid;
      out[i].data  <= in.data[15:8] + 8'(i);
    end
  end
endmodule
