// An APB4 memory of 48 words with 0 to 3 wait states. The addresses above it get PSLVERR.
module apb_ram (
  input  logic        pclk,
  input  logic        presetn,
  input  logic        psel,
  input  logic        penable,
  input  logic        pwrite,
  input  logic [7:0]  paddr,
  input  logic [31:0] pwdata,
  input  logic [3:0]  pstrb,
  output logic        pready,
  output logic [31:0] prdata,
  output logic        pslverr
);

  logic [31:0] mem_q[64];
  logic [1:0] count_q;
  logic [5:0] index;
  logic done;

  assign index = paddr[7:2];
  assign done = psel && penable && pready;

  // PREADY, PRDATA and PSLVERR carry nonsense whenever the protocol says that they do not count.
  assign pready = count_q == index[1:0];
  assign prdata = done ? mem_q[index] : 32'hdead_beef;
  assign pslverr = done ? index >= 48 : 1'b1;

  always_ff @(posedge pclk or negedge presetn) begin
    if (!presetn) count_q <= '0;
    else count_q <= psel && penable && !pready ? count_q + 1'b1 : '0;
  end

  always_ff @(posedge pclk) begin
    for (int lane = 0; lane < 4; lane++) begin
      if (done && pwrite && pstrb[lane]) mem_q[index][8*lane+:8] <= pwdata[8*lane+:8];
    end
  end

endmodule
