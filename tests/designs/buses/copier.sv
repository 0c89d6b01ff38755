// Reads four words with tags, in whatever order they come, and stores their sum. It then reads the
// sum back through DPI and stores its complement that way too.
module copier #(parameter bit IN_ORDER = 0) (
  input  logic clk, rst,
  output logic req_valid, req_we,
  input  logic req_ready,
  output logic [1:0] req_id,
  output logic [15:0] req_addr,
  output logic [31:0] req_wdata,
  input  logic rsp_valid,
  input  logic [1:0] rsp_id,
  input  logic [31:0] rsp_rdata
);
  import pinwright_pkg::*;
  logic [2:0] sent, answered;
  logic running;
  logic [31:0] sum;
  assign req_wdata = req_we ? sum : 0;
  assign req_valid = running && (sent < 4 || (sent == 4 && answered == 4));
  assign req_we = sent == 4;
  assign req_id = sent[1:0];
  assign req_addr = 16'h100 + 16'(sent) * 4;
  wire [1:0] weight = IN_ORDER ? answered[1:0] : rsp_id;
  always_ff @(posedge clk) begin
    running <= 1;
    if (req_valid && req_ready) sent <= sent + 1;
    if (rsp_valid) begin
      answered <= answered + 1;
      if (answered < 4) sum <= sum + (rsp_rdata << (8 * weight));
      else begin
        assert (pinwright_memory_read("main", 'h110, 4) == 'h04030201);
        pinwright_memory_write("main", 'h200, 4, ~pinwright_memory_read("main", 'h110, 4));
        {sent, answered, sum} <= '0;
      end
    end
    if (rst) {running, sent, answered, sum} <= '0;
  end
endmodule
