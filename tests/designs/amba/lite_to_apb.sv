// A bridge from AXI4-Lite to two APB subordinates of 4 KB each. Other addresses get DECERR.
// It takes a write only once AWVALID and WVALID are both high.
module lite_to_apb (
  input  logic        clk,
  input  logic        rst_n,

  input  logic        s_awvalid,
  output logic        s_awready,
  input  logic [13:0] s_awaddr,
  input  logic [2:0]  s_awprot,
  input  logic        s_wvalid,
  output logic        s_wready,
  input  logic [31:0] s_wdata,
  input  logic [3:0]  s_wstrb,
  output logic        s_bvalid,
  input  logic        s_bready,
  output logic [1:0]  s_bresp,
  input  logic        s_arvalid,
  output logic        s_arready,
  input  logic [13:0] s_araddr,
  input  logic [2:0]  s_arprot,
  output logic        s_rvalid,
  input  logic        s_rready,
  output logic [31:0] s_rdata,
  output logic [1:0]  s_rresp,

  output logic [1:0]  psel,
  output logic        penable,
  output logic        pwrite,
  output logic [11:0] paddr,
  output logic [2:0]  pprot,
  output logic [31:0] pwdata,
  output logic [3:0]  pstrb,
  input  logic [1:0]  pready,
  input  logic [63:0] prdata,
  input  logic [1:0]  pslverr
);

  typedef enum logic [2:0] {Idle, Take, Setup, Access, Answer} state_e;

  state_e state_q;
  logic [1:0] page_q;

  assign s_awready = state_q == Take && pwrite;
  assign s_wready = s_awready;
  assign s_arready = state_q == Take && !pwrite;
  assign s_bvalid = state_q == Answer && pwrite;
  assign s_rvalid = state_q == Answer && !pwrite;
  assign s_bresp = s_rresp;
  assign psel = state_q == Setup || state_q == Access ? 2'b01 << page_q : 2'b00;
  assign penable = state_q == Access;

  always_ff @(posedge clk or negedge rst_n) begin
    if (!rst_n) begin
      state_q <= Idle;
    end else begin
      case (state_q)
        Idle: begin
          if (s_awvalid && s_wvalid || s_arvalid) state_q <= Take;
          pwrite <= s_awvalid && s_wvalid && !(s_arvalid && pwrite);
        end
        Take: begin
          {page_q, paddr} <= pwrite ? s_awaddr : s_araddr;
          pprot <= pwrite ? s_awprot : s_arprot;
          pwdata <= s_wdata;
          pstrb <= pwrite ? s_wstrb : '0;
          state_q <= Setup;
        end
        Setup: begin
          s_rresp <= 2'd3;
          state_q <= page_q[1] ? Answer : Access;
        end
        Access: begin
          s_rdata <= prdata[32*page_q[0]+:32];
          s_rresp <= {pslverr[page_q[0]], 1'b0};
          if (pready[page_q[0]]) state_q <= Answer;
        end
        default: if (pwrite ? s_bready : s_rready) state_q <= Idle;
      endcase
    end
  end

endmodule
