// The APB3 registers. `switch.toml` holds the map.
//
// Every access has a wait state, and one that reaches a table lasts until the lookup engine has
// done it. A flush waits for the end of the last one. PSLVERR answers an unmapped address.

module switch_regs
  import switch_pkg::*;
#(
  parameter int unsigned Ports = 4
) (
  input  logic                  clk_i,
  input  logic                  rst_ni,

  input  logic                  psel_i,
  input  logic                  penable_i,
  input  logic                  pwrite_i,
  input  logic [15:0]           paddr_i,
  input  logic [31:0]           pwdata_i,
  output logic [31:0]           prdata_o,
  output logic                  pready_o,
  output logic                  pslverr_o,

  output vid_t      [Ports-1:0] pvid_o,
  output stations_t [Ports-1:0] port_limit_o,
  input  stations_t [Ports-1:0] port_learned_i,
  input  logic [31:0]           counter_i[Ports],  // what `paddr_i` selected in the setup cycle

  output logic [19:0]           age_time_o,
  output logic [31:0]           cycles_per_second_o,
  output logic                  age_restart_o,

  output logic                  flush_o,
  output ports_t                flush_ports_o,
  output vid_t                  flush_vid_o,
  input  logic                  flushing_i,

  output logic                  command_valid_o,
  output command_e              command_o,
  output vid_t                  command_vid_o,
  output mac_t                  command_mac_o,
  output logic [16:0]           command_data_o,
  input  logic                  command_done_i,
  input  vlan_t                 command_vlan_i,
  input  logic                  static_refused_i
);

  localparam logic [15:0] AgeControl = 16'h0000;
  localparam logic [15:0] AgePrescale = 16'h0004;
  localparam logic [15:0] FlushControl = 16'h0008;
  localparam logic [15:0] Status = 16'h000c;
  localparam logic [15:0] StaticAddressLow = 16'h0010;
  localparam logic [15:0] StaticAddressHigh = 16'h0014;
  localparam logic [15:0] StaticControl = 16'h0018;

  // Port p has 64 bytes at 0x1000 + 64 p. The upper half holds its counters.
  localparam logic [6:0] PortBlocks = 7'h08;
  localparam logic [5:0] PortVlanControl = 6'h00;
  localparam logic [5:0] PortLearnControl = 6'h04;
  localparam logic [5:0] PortLearnStatus = 6'h08;

  // The top two address bits choose a table with one word for each VLAN.
  localparam logic [1:0] VlanControl = 2'd1;
  localparam logic [1:0] VlanLearnControl = 2'd2;

  vid_t static_vid_q;

  always_ff @(posedge clk_i) begin
    pready_o <= 1'b0;
    pslverr_o <= 1'b0;
    age_restart_o <= 1'b0;
    flush_o <= 1'b0;

    if (command_valid_o) begin
      if (command_done_i) begin
        command_valid_o <= 1'b0;
        pready_o <= 1'b1;
        case (paddr_i[15:14])
          VlanControl:      prdata_o <= 32'(command_vlan_i.control);
          VlanLearnControl: prdata_o <= 32'(command_vlan_i.limit);
          default:          prdata_o <= 32'(command_vlan_i.learned);
        endcase
      end
    end else if (psel_i && penable_i && !pready_o) begin : access
      automatic port_t port = paddr_i[8:6];
      pready_o <= 1'b1;
      prdata_o <= '0;
      command_data_o <= pwdata_i[16:0];

      if (paddr_i[15:14] != '0) begin
        pready_o <= 1'b0;
        command_valid_o <= 1'b1;
        command_vid_o <= paddr_i[13:2];
        command_o <= ReadVlan;
        if (pwrite_i && paddr_i[15:14] == VlanControl) command_o <= WriteVlanControl;
        if (pwrite_i && paddr_i[15:14] == VlanLearnControl) command_o <= WriteVlanLimit;
      end else if (paddr_i[15:9] == PortBlocks && 32'(port) < Ports) begin
        case (paddr_i[5:0])
          PortVlanControl: begin
            prdata_o <= 32'(pvid_o[port]);
            if (pwrite_i) pvid_o[port] <= pwdata_i[11:0];
          end
          PortLearnControl: begin
            prdata_o <= 32'(port_limit_o[port]);
            if (pwrite_i) port_limit_o[port] <= pwdata_i[14:0];
          end
          PortLearnStatus: prdata_o <= 32'(port_learned_i[port]);
          default: begin
            prdata_o <= counter_i[$clog2(Ports)'(port)];
            pslverr_o <= !paddr_i[5];
          end
        endcase
      end else begin
        case (paddr_i)
          AgeControl: begin
            prdata_o <= 32'(age_time_o);
            if (pwrite_i) age_time_o <= pwdata_i[19:0];
            age_restart_o <= pwrite_i;
          end
          AgePrescale: begin
            prdata_o <= cycles_per_second_o;
            if (pwrite_i) cycles_per_second_o <= pwdata_i;
            age_restart_o <= pwrite_i;
          end
          FlushControl: begin
            pready_o <= !(pwrite_i && flushing_i);
            if (pwrite_i && !flushing_i) begin
              flush_o <= 1'b1;
              flush_ports_o <= pwdata_i[7:0];
              flush_vid_o <= pwdata_i[27:16];
            end
          end
          Status: prdata_o <= 32'({static_refused_i, flushing_i});
          StaticAddressLow: begin
            prdata_o <= command_mac_o[31:0];
            if (pwrite_i) command_mac_o[31:0] <= pwdata_i;
          end
          StaticAddressHigh: begin
            prdata_o <= 32'({static_vid_q, command_mac_o[47:32]});
            if (pwrite_i) {static_vid_q, command_mac_o[47:32]} <= pwdata_i[27:0];
          end
          StaticControl: begin
            pready_o <= !pwrite_i;
            command_valid_o <= pwrite_i;
            command_vid_o <= static_vid_q;
            command_o <= pwdata_i[8] ? RemoveStatic : AddStatic;
          end
          default: pslverr_o <= 1'b1;
        endcase
      end
    end

    if (!rst_ni) begin
      pready_o <= 1'b0;
      pslverr_o <= 1'b0;
      flush_o <= 1'b0;
      command_valid_o <= 1'b0;
      command_mac_o <= '0;
      static_vid_q <= '0;
      pvid_o <= {Ports{12'd1}};
      port_limit_o <= '1;
      age_time_o <= 300;
      cycles_per_second_o <= 156_250_000;
    end
  end

endmodule
