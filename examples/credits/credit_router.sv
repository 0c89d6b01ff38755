// Takes flits under credit flow control, and hands each to one of two two-phase links.
module credit_router (
  input  logic        clk,
  input  logic        rst,

  input  logic        flit_send,
  input  logic        flit_port,
  input  logic [69:0] flit_load,
  output logic        flit_free,

  output logic [1:0]       link_req,
  input  logic [1:0]       link_ack,
  output logic [1:0][69:0] link_load
);
  logic [70:0] slots_q[4];
  logic [2:0]  write_q, read_q;
  logic [69:0] load;
  logic        port;

  assign {port, load} = slots_q[read_q[1:0]];

  always_ff @(posedge clk) begin
    flit_free <= 1'b0;
    if (flit_send) begin
      slots_q[write_q[1:0]] <= {flit_port, flit_load};
      write_q <= write_q + 1'b1;
    end
    if (write_q != read_q && link_req[port] == link_ack[port]) begin
      link_req[port] <= !link_req[port];
      link_load[port] <= load;
      read_q <= read_q + 1'b1;
      flit_free <= 1'b1;
    end
    if (rst) {write_q, read_q, flit_free, link_req} <= '0;
  end
endmodule
