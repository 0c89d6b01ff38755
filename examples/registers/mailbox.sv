// The registers and routing table of a small mailbox, behind a request and response bus.
// An address that nothing decodes is answered with an error.
module mailbox #(
    // How many queues there are, each with a limit register: 1 to 4.
    parameter int QUEUES = 3
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic        req_valid_i,
    output logic        req_ready_o,
    input  logic        req_write_i,
    input  logic [ 9:0] req_addr_i,
    input  logic [31:0] req_data_i,
    input  logic [ 3:0] req_be_i,

    output logic        rsp_valid_o,
    input  logic        rsp_ready_i,
    output logic [31:0] rsp_data_o,
    output logic        rsp_error_o
);
  logic [7:0] control_q, pending_q, errors_q, lock_q;
  logic locked_q;
  logic [15:0] limit_q[4];
  logic [31:0] uptime_q;
  // Two words an entry. The table is RAM, so reset leaves it alone.
  logic [31:0] route_q[128];

  logic take, write, is_limit, is_route, error;
  logic [7:0] word;
  logic [31:0] lanes, ones, read_data;

  assign req_ready_o = !rsp_valid_o || rsp_ready_i;
  assign take = req_valid_i && req_ready_o;
  assign write = take && req_write_i;
  assign word = 8'(req_addr_i >> 2);
  assign is_limit = word[7:2] == 6'd2 && 32'(word[1:0]) < QUEUES;
  assign is_route = word[7];
  assign lanes = {{8{req_be_i[3]}}, {8{req_be_i[2]}}, {8{req_be_i[1]}}, {8{req_be_i[0]}}};
  assign ones = req_data_i & lanes;

  always_comb begin
    error = 1'b0;
    read_data = '0;
    case (word)
      8'd0: read_data = 32'h4d42_0100;
      8'd1: read_data = 32'(control_q);
      8'd2: read_data = {16'b0, errors_q, pending_q};
      8'd3: read_data = 32'(lock_q);
      8'd4: read_data = uptime_q;
      default: begin
        if (is_limit) read_data = 32'(limit_q[word[1:0]]);
        else if (is_route) read_data = route_q[word[6:0]];
        else error = 1'b1;
      end
    endcase
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      control_q <= 8'h0a;
      pending_q <= 8'hff;
      errors_q <= 8'h03;
      lock_q <= '0;
      locked_q <= 1'b0;
      limit_q <= '{default: 16'd64};
      uptime_q <= '0;
      rsp_valid_o <= 1'b0;
      rsp_data_o <= '0;
      rsp_error_o <= 1'b0;
    end else begin
      uptime_q <= uptime_q + 1;
      if (req_ready_o) begin
        rsp_valid_o <= req_valid_i;
        rsp_data_o  <= read_data;
        rsp_error_o <= error;
      end
      if (write && word == 8'd1 && req_be_i[0]) control_q <= req_data_i[7:0];
      if (write && word == 8'd2) pending_q <= pending_q & ~ones[7:0];
      if (take && !req_write_i && word == 8'd2) errors_q <= '0;
      if (write && word == 8'd3 && req_be_i[0] && !locked_q) begin
        lock_q   <= req_data_i[7:0];
        locked_q <= 1'b1;
      end
      if (write && is_limit) limit_q[word[1:0]] <= limit_q[word[1:0]] & ~lanes[15:0] | ones[15:0];
    end
  end

  always_ff @(posedge clk_i) begin
    if (write && is_route) route_q[word[6:0]] <= route_q[word[6:0]] & ~lanes | ones;
  end
endmodule
