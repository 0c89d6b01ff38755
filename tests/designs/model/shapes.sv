// Ports of every shape, each passed straight through.
package shapes_pkg;
  typedef enum logic [1:0] {Idle, Read, Write} op_e;
  typedef struct packed {
    logic [7:0]      address;
    op_e             op;
    logic [2:1][3:0] lanes;
  } request_t;
endpackage

module shapes #(
  parameter int Wide = 200,
  parameter int Below = -3,
  parameter string Name = "plain"
) (
  input  logic                 delete,
  input  logic [0:11]          rising__i,
  output logic [11:0]          rising_o,
  input  logic [63:0]          quad_i,
  output logic [63:0]          quad_o,
  input  logic [Wide-1:0]      wide_i,
  output logic [Wide-1:0]      wide_o,
  input  shapes_pkg::request_t request_i,
  output logic [17:0]          request_o,
  input  logic [69:0]          table_i [4:3][2],
  output logic [69:0]          picked_o
);
  localparam logic [31:0] Odd = "\001\377<&";
  assign rising_o = rising__i;
  assign quad_o = quad_i;
  assign wide_o = wide_i;
  assign request_o = request_i;
  assign picked_o = delete ? table_i[4][0] : table_i[3][1];
  final $display("%s \001\377\"", Name);
endmodule
