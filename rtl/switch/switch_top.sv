// A managed, store-and-forward Ethernet switch with 64-bit AXI-Stream ports.
//
// Each ingress stores its frames; one lookup engine learns and decides where they go; a crossbar
// carries them to the egress ports, which edit the tags. Under overload the switch holds its
// ingress back, and loses nothing. Port p has slice p of each vector. Reset is synchronous.

module switch_top
  import switch_pkg::*;
#(
  parameter int unsigned Ports = 4  // 2 to 8
) (
  input  logic                clk_i,
  input  logic                rst_ni,

  input  logic [Ports*64-1:0] rx_tdata_i,
  input  logic [Ports*8-1:0]  rx_tkeep_i,
  input  logic [Ports-1:0]    rx_tlast_i,
  input  logic [Ports-1:0]    rx_tvalid_i,
  output logic [Ports-1:0]    rx_tready_o,

  output logic [Ports*64-1:0] tx_tdata_o,
  output logic [Ports*8-1:0]  tx_tkeep_o,
  output logic [Ports-1:0]    tx_tlast_o,
  output logic [Ports-1:0]    tx_tvalid_o,
  input  logic [Ports-1:0]    tx_tready_i,

  input  logic                apb_psel_i,
  input  logic                apb_penable_i,
  input  logic                apb_pwrite_i,
  input  logic [15:0]         apb_paddr_i,
  input  logic [31:0]         apb_pwdata_i,
  output logic [31:0]         apb_prdata_o,
  output logic                apb_pready_o,
  output logic                apb_pslverr_o
);

  if (Ports < 2 || Ports > MaxPorts) begin : gen_bad_ports
    $fatal(1, "The switch has 2 to 8 ports.");
  end

  localparam int unsigned PortBits = $clog2(Ports);

  // Between the receivers, the lookup engine and the queues.
  logic [Ports-1:0] header_valid, header_taken, push;
  mac_t             destination[Ports], source[Ports];
  shape_t           shape[Ports];
  descriptor_t      looked_up;
  logic [2:0]       drop;

  // The crossbar.
  ports_t [Ports-1:0] request, grant, word_for;
  port_t  [Ports-1:0] connected;
  logic   [Ports-1:0] idle, start, room;
  descriptor_t        oldest[Ports];
  logic [63:0]        word[Ports];

  // Management.
  vid_t      [Ports-1:0] pvid;
  stations_t [Ports-1:0] port_limit, port_learned;
  logic [31:0]           counter[Ports];
  logic [19:0]           age_time;
  logic [31:0]           cycles_per_second;
  logic                  age_restart, age, ageing, flush, flushing;
  ports_t                flush_ports;
  vid_t                  flush_vid, command_vid;
  logic                  command_valid, command_done, static_refused;
  command_e              command;
  mac_t                  command_mac;
  logic [16:0]           command_data;
  vlan_t                 command_vlan;

  for (genvar p = 0; p < Ports; p++) begin : gen_port
    pointer_t            head;
    logic                read;
    logic [8:0]          read_word;
    logic [3:0]          received;
    logic [PortBits-1:0] from;

    assign from = PortBits'(connected[p]);

    switch_rx u_rx (
      .clk_i,
      .rst_ni,
      .tdata_i       (rx_tdata_i[64*p+:64]),
      .tkeep_i       (rx_tkeep_i[8*p+:8]),
      .tlast_i       (rx_tlast_i[p]),
      .tvalid_i      (rx_tvalid_i[p]),
      .tready_o      (rx_tready_o[p]),
      .header_valid_o(header_valid[p]),
      .destination_o (destination[p]),
      .source_o      (source[p]),
      .shape_o       (shape[p]),
      .header_taken_i(header_taken[p]),
      .head_i        (head),
      .read_i        (read),
      .read_word_i   (read_word),
      .read_data_o   (word[p]),
      .count_o       (received)
    );

    switch_queue u_queue (
      .clk_i,
      .rst_ni,
      .push_i      (push[p]),
      .descriptor_i(looked_up),
      .descriptor_o(oldest[p]),
      .request_o   (request[p]),
      .grant_i     (grant[p]),
      .room_i      (8'(room)),
      .word_for_o  (word_for[p]),
      .head_o      (head),
      .read_o      (read),
      .read_word_o (read_word)
    );

    switch_tx u_tx (
      .clk_i,
      .rst_ni,
      .idle_o      (idle[p]),
      .start_i     (start[p]),
      .shape_i     (oldest[from].shape),
      .vid_i       (oldest[from].vid),
      .untagged_i  (oldest[from].untagged[p]),
      .room_o      (room[p]),
      .word_valid_i(word_for[from][p]),
      .word_i      (word[from]),
      .tdata_o     (tx_tdata_o[64*p+:64]),
      .tkeep_o     (tx_tkeep_o[8*p+:8]),
      .tlast_o     (tx_tlast_o[p]),
      .tvalid_o    (tx_tvalid_o[p]),
      .tready_i    (tx_tready_i[p])
    );

    switch_counters u_counters (
      .clk_i,
      .rst_ni,
      .count_i  ({tx_tvalid_o[p] && tx_tready_i[p] && tx_tlast_o[p], push[p] ? drop : 3'd0,
                  received}),
      .read_i   (apb_psel_i),
      .counter_i(counter_e'(apb_paddr_i[4:2])),
      .value_o  (counter[p])
    );
  end

  switch_arbiter #(
    .Ports(Ports)
  ) u_arbiter (
    .clk_i,
    .rst_ni,
    .request_i(request),
    .grant_o  (grant),
    .idle_i   (idle),
    .start_o  (start),
    .source_o (connected)
  );

  switch_lookup #(
    .Ports(Ports)
  ) u_lookup (
    .clk_i,
    .rst_ni,
    .header_valid_i  (8'(header_valid)),
    .destination_i   (destination),
    .source_i        (source),
    .shape_i         (shape),
    .header_taken_o  (header_taken),
    .push_o          (push),
    .descriptor_o    (looked_up),
    .drop_o          (drop),
    .pvid_i          (pvid),
    .port_limit_i    (port_limit),
    .port_learned_o  (port_learned),
    .command_valid_i (command_valid),
    .command_i       (command),
    .command_vid_i   (command_vid),
    .command_mac_i   (command_mac),
    .command_data_i  (command_data),
    .command_done_o  (command_done),
    .command_vlan_o  (command_vlan),
    .static_refused_o(static_refused),
    .age_i           (age),
    .ageing_o        (ageing),
    .flush_i         (flush),
    .flush_ports_i   (flush_ports),
    .flush_vid_i     (flush_vid),
    .flushing_o      (flushing)
  );

  switch_age_timer u_age_timer (
    .clk_i,
    .rst_ni,
    .age_time_i         (age_time),
    .cycles_per_second_i(cycles_per_second),
    .restart_i          (age_restart),
    .ageing_i           (ageing),
    .age_o              (age)
  );

  switch_regs #(
    .Ports(Ports)
  ) u_regs (
    .clk_i,
    .rst_ni,
    .psel_i             (apb_psel_i),
    .penable_i          (apb_penable_i),
    .pwrite_i           (apb_pwrite_i),
    .paddr_i            (apb_paddr_i),
    .pwdata_i           (apb_pwdata_i),
    .prdata_o           (apb_prdata_o),
    .pready_o           (apb_pready_o),
    .pslverr_o          (apb_pslverr_o),
    .pvid_o             (pvid),
    .port_limit_o       (port_limit),
    .port_learned_i     (port_learned),
    .counter_i          (counter),
    .age_time_o         (age_time),
    .cycles_per_second_o(cycles_per_second),
    .age_restart_o      (age_restart),
    .flush_o            (flush),
    .flush_ports_o      (flush_ports),
    .flush_vid_o        (flush_vid),
    .flushing_i         (flushing),
    .command_valid_o    (command_valid),
    .command_o          (command),
    .command_vid_o      (command_vid),
    .command_mac_o      (command_mac),
    .command_data_o     (command_data),
    .command_done_i     (command_done),
    .command_vlan_i     (command_vlan),
    .static_refused_i   (static_refused)
  );

endmodule
