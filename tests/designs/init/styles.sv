// Small correct designs, each in a style of its own.

// A show-ahead FIFO that trusts its users. Its reset is active low and not named so.
module trusting (
  input  logic       CK, RESET,
  input  logic       WREN, RDEN,
  input  logic [7:0] DIN,
  output logic [7:0] DOUT,
  output logic       FULL, EMPTY,
  output logic [2:0] COUNT
);
  logic [7:0] slots[4];
  logic [2:0] head, tail;
  assign DOUT = slots[head[1:0]];
  assign COUNT = tail - head;
  assign EMPTY = head == tail;
  assign FULL = (head ^ tail) == 3'b100;
  always_ff @(posedge CK) begin
    if (!RESET) begin
      head <= '0;
      tail <= '0;
    end else begin
      if (WREN) slots[tail[1:0]] <= DIN;
      tail <= tail + 3'(WREN);
      head <= head + 3'(RDEN);
    end
  end
endmodule

module synchroniser (input logic c, r, d, output logic q);
  logic first;
  always_ff @(posedge c or posedge r) {q, first} <= r ? '0 : {first, d};
endmodule

// Only the netlist says which inputs are clocks and resets, and what they belong to.
module crossing (
  input  logic       north, south, wake, stir,
  input  logic       a_vld, b_rdy,
  output logic       a_rdy, b_vld,
  input  logic [7:0] a_word,
  output logic [7:0] b_word
);
  logic sent, taken, sent_seen, taken_seen;
  synchroniser u_sent (.c(north), .r(!stir), .d(sent), .q(sent_seen));
  synchroniser u_taken (.c(south), .r(wake), .d(taken), .q(taken_seen));
  assign a_rdy = sent == taken_seen;
  assign b_vld = taken != sent_seen;
  always_ff @(posedge south or posedge wake) sent <= wake ? 1'b0 : sent ^ (a_vld && a_rdy);
  always_ff @(posedge south) if (a_vld && a_rdy) b_word <= a_word;
  always_ff @(posedge north or negedge stir) taken <= !stir ? 1'b0 : taken ^ (b_vld && b_rdy);
endmodule

// A buffer between two-phase handshakes.
module toggles (
  input  logic       clk, rst,
  input  logic       left_req, right_ack,
  output logic       left_ack, right_req,
  input  logic [7:0] left_data,
  output logic [7:0] right_data
);
  always_ff @(posedge clk) begin
    if (rst) begin
      {left_ack, right_req} <= '0;
    end else if (left_req != left_ack && right_req == right_ack) begin
      {left_ack, right_req, right_data} <= {left_req, !right_req, left_data};
    end
  end
endmodule

typedef struct packed {
  logic       valid;
  logic       dest;
  logic [7:0] payload;
} flit_t;

// Sends each flit to the output that it names.
module router (
  input  logic        clk,
  input  flit_t       up,
  output logic        up_ready,
  output flit_t [1:0] down,
  input  logic        down_ready[2]
);
  assign up_ready = down_ready[up.dest];
  for (genvar i = 0; i < 2; i++) begin : g_down
    assign down[i] = '{up.valid && up.dest == i, up.dest, up.payload};
  end
endmodule

// Sends each word as two bytes, the high one first.
module halves (
  input  logic        clk, rst, running,
  input  logic        in_valid, out_ready,
  output logic        in_ready, out_valid,
  input  logic [15:0] in_data,
  output logic [7:0]  out_data
);
  logic second;
  assign out_valid = in_valid && running;
  assign out_data = second ? in_data[7:0] : in_data[15:8];
  assign in_ready = second && out_ready && running;
  always_ff @(posedge clk) second <= !rst && second ^ (out_valid && out_ready);
endmodule

module sram (
  input  logic        clk, cs_n, we_n,
  input  logic [4:0]  addr,
  input  logic [15:0] din,
  output logic [15:0] dout
);
  logic [15:0] words[32];
  always_ff @(posedge clk) begin
    if (!cs_n && !we_n) words[addr] <= din;
    if (!cs_n) dout <= words[addr];
  end
endmodule

module leds (
  input  logic        pclk, presetn, psel, penable, pwrite,
  input  logic [3:0]  paddr,
  input  logic [31:0] pwdata,
  output logic [31:0] prdata,
  output logic [3:0]  lit
);
  assign prdata = paddr == 0 ? 32'(lit) : 32'hcafe;
  always_ff @(posedge pclk) begin
    if (!presetn) lit <= '0;
    else if (psel && penable && pwrite && paddr == 0) lit <= pwdata[3:0];
  end
endmodule

module adder (
  input  logic       clk, rst, valid_i,
  input  logic [7:0] a_i, b_i,
  output logic       valid_o,
  output logic [8:0] sum_o
);
  always_ff @(posedge clk) {valid_o, sum_o} <= {valid_i && !rst, 9'(a_i) + 9'(b_i)};
endmodule

// Writes and reads in turn. While it reads, its write data means nothing.
module walker (
  input  logic       clk, rst, mem_gnt,
  input  logic [7:0] mem_rdata,
  output logic       mem_req, mem_we,
  output logic [7:0] mem_addr, mem_wdata
);
  always_ff @(posedge clk) begin
    mem_req <= !rst;
    if (!mem_we) mem_wdata <= mem_wdata + mem_rdata;
    if (mem_req && mem_gnt) {mem_addr, mem_we} <= {mem_addr, mem_we} + 1'b1;
  end
endmodule

module scratch (
  input  logic       pclk, presetn, psel, penable, pwrite, paddr,
  input  logic [7:0] pwdata,
  output logic [7:0] prdata
);
  logic [1:0][7:0] word;
  assign prdata = word[paddr];
  always_ff @(posedge pclk) begin
    if (!presetn) word <= '0;
    else if (psel && penable && pwrite) word[paddr] <= pwdata;
  end
endmodule
