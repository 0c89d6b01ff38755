// The lookup engine: owns the MAC and VLAN tables, and does one job on them at a time.
//
// A job is a frame (classify, learn, look up), a command from the registers, or one bucket of an
// ageing or flush sweep. It takes four cycles, or five when a sweep removes a station. Frames take
// turns by port and alternate with the other jobs, so a frame is done within 9 cycles per port,
// plus 4, of its last beat. A frame's lookup sees the table as it was before its own learning.

module switch_lookup
  import switch_pkg::*;
#(
  parameter int unsigned Ports = 4
) (
  input  logic                  clk_i,
  input  logic                  rst_ni,

  // Frames, by ingress. The outputs of one bit per port are one-cycle pulses.
  input  ports_t                header_valid_i,
  input  mac_t                  destination_i[Ports],
  input  mac_t                  source_i[Ports],
  input  shape_t                shape_i[Ports],
  output logic      [Ports-1:0] header_taken_o,
  output logic      [Ports-1:0] push_o,
  output descriptor_t           descriptor_o,
  output logic [2:0]            drop_o,  // with `push_o`: filtered, VLAN, source

  input  vid_t      [Ports-1:0] pvid_i,
  input  stations_t [Ports-1:0] port_limit_i,
  output stations_t [Ports-1:0] port_learned_o,

  // A command stays until it is done.
  input  logic                  command_valid_i,
  input  command_e              command_i,
  input  vid_t                  command_vid_i,
  input  mac_t                  command_mac_i,
  input  logic [16:0]           command_data_i,
  output logic                  command_done_o,
  output vlan_t                 command_vlan_o,
  output logic                  static_refused_o,

  // Sweeps. A pulse starts one, and must not come while it is running.
  input  logic                  age_i,
  output logic                  ageing_o,
  input  logic                  flush_i,
  input  ports_t                flush_ports_i,
  input  vid_t                  flush_vid_i,  // zero: every VLAN
  output logic                  flushing_o
);

  localparam ports_t AllPorts = ports_t'((1 << Ports) - 1);
  localparam int unsigned PortBits = $clog2(Ports);

  typedef enum logic [2:0] {Pick, Read, Update, Forward, Wait, Return} phase_e;
  typedef enum logic [1:0] {Command, Age, Flush, Frame} job_e;

  phase_e  phase_q;
  job_e    job_q, last_chore_q;
  port_t   port_q;
  mac_t    mac_q, destination_q;
  vid_t    vid_q;
  logic    admitted_q;
  bucket_t bucket_q, age_bucket_q, flush_bucket_q;

  logic        mac_read_q, mac_write_q, vlan_read_q, vlan_write_q;
  bucket_t     read_bucket_q;
  row_t        row, new_row_q;
  logic [63:0] written;
  vlan_t       vlan, new_vlan_q;
  logic [63:0] unused_vlan_written;

  cleared_ram #(
    .Width($bits(row_t))
  ) u_mac_table (
    .clk_i,
    .rst_ni,
    .read_i        (mac_read_q),
    .read_row_i    (read_bucket_q),
    .read_data_o   (row),
    .read_written_o(written),
    .write_i       (mac_write_q),
    .write_row_i   (bucket_q),
    .write_data_i  (new_row_q)
  );

  cleared_ram #(
    .Width     ($bits(vlan_t)),
    .ResetValue(DefaultVlan)
  ) u_vlan_table (
    .clk_i,
    .rst_ni,
    .read_i        (vlan_read_q),
    .read_row_i    (vid_q),
    .read_data_o   (vlan),
    .read_written_o(unused_vlan_written),
    .write_i       (vlan_write_q),
    .write_row_i   (vid_q),
    .write_data_i  (new_vlan_q)
  );

  assign command_vlan_o = vlan;

  // The ways of the bucket just read that hold this address in the job's VLAN.
  function automatic ports_t ways_with(logic [47:12] mac);
    ways_with = '0;
    for (int w = 0; w < Ways; w++) begin
      ways_with[w] = row[w].valid && row[w].vid == vid_q && row[w].mac == mac;
    end
  endfunction

  function automatic ports_t free_ways();
    free_ways = '0;
    for (int w = 0; w < Ways; w++) free_ways[w] = !row[w].valid;
  endfunction

  function automatic ports_t swept_ways();
    swept_ways = '0;
    for (int w = 0; w < Ways; w++) begin
      if (job_q == Age) swept_ways[w] = !row[w].fresh;
      else swept_ways[w] = (row[w].ports & flush_ports_i) != '0 &&
                           (flush_vid_i == '0 || row[w].vid == flush_vid_i);
      swept_ways[w] &= row[w].valid && !row[w].is_static;
    end
  endfunction

  // The next bucket that was ever written, or the start of the next block. Zero ends the sweep.
  function automatic bucket_t next_bucket();
    logic [63:0] later = written & (~64'd1 << bucket_q[5:0]);
    return {bucket_q[11:6], 6'd0} + 12'($countones(~later & (later - 1)));
  endfunction

  always_ff @(posedge clk_i) begin
    header_taken_o <= '0;
    push_o <= '0;
    command_done_o <= 1'b0;
    mac_read_q <= 1'b0;
    mac_write_q <= 1'b0;
    vlan_read_q <= 1'b0;
    vlan_write_q <= 1'b0;

    case (phase_q)
      Pick: begin : pick
        automatic logic [2:0] chores = {flushing_o, ageing_o, command_valid_i};
        if (chores != '0 && (job_q == Frame || header_valid_i == '0)) begin : chore
          automatic job_e job = job_e'(next_turn(8'(chores), 3'(last_chore_q)));
          automatic bucket_t bucket = bucket_of(command_mac_i, command_vid_i);
          if (job == Age) bucket = age_bucket_q;
          if (job == Flush) bucket = flush_bucket_q;
          job_q <= job;
          last_chore_q <= job;
          mac_q <= command_mac_i;
          vid_q <= command_vid_i;
          bucket_q <= bucket;
          read_bucket_q <= bucket;
          mac_read_q <= 1'b1;
          vlan_read_q <= 1'b1;
          phase_q <= Read;
        end else if (header_valid_i != '0) begin : frame
          automatic port_t port = next_turn(header_valid_i, port_q);
          automatic mac_t source = source_i[PortBits'(port)];
          automatic shape_t shape = shape_i[PortBits'(port)];
          automatic vid_t vid = shape.tci.vid != '0 ? shape.tci.vid : pvid_i[port];
          job_q <= Frame;
          port_q <= port;
          header_taken_o[PortBits'(port)] <= 1'b1;
          destination_q <= destination_i[PortBits'(port)];
          descriptor_o.shape <= shape;
          mac_q <= source;
          vid_q <= vid;
          bucket_q <= bucket_of(source, vid);
          read_bucket_q <= bucket_of(source, vid);
          mac_read_q <= 1'b1;
          vlan_read_q <= 1'b1;
          phase_q <= Read;
        end
      end

      Read: begin
        read_bucket_q <= bucket_of(destination_q, vid_q);
        mac_read_q <= job_q == Frame;
        phase_q <= Update;
      end

      // Every change to the MAC table puts `next` in the place of `old`.
      Update: begin : update
        automatic logic sweep = job_q == Age || job_q == Flush;
        automatic ports_t hits = sweep ? swept_ways() : ways_with(mac_q[47:12]);
        automatic ports_t free = free_ways();
        automatic logic [1:0] way = 2'(lowest_port(hits != '0 ? hits : free));
        automatic entry_t old = hits != '0 ? row[way] : '0;
        automatic entry_t next = old;
        automatic logic placed = hits != '0 || free != '0;
        phase_q <= Forward;

        if (job_q == Frame) begin : learn
          automatic logic bad_source = mac_q[40] || mac_q == '0;
          automatic logic bad_vlan = vid_q == '0 || vid_q == '1 || !vlan.control.members[port_q];
          automatic logic port_room = port_learned_o[port_q] < port_limit_i[port_q];
          drop_o <= {1'b0, bad_vlan && !bad_source, bad_source};
          admitted_q <= !bad_source && !bad_vlan;
          if (!bad_source && !bad_vlan && !old.is_static) begin
            if (old.ports[port_q]) begin
              next.fresh = 1'b1;
            end else if (port_room && (old.valid || (placed && vlan.learned < vlan.limit))) begin
              next = {5'd0, 3'b101, 8'd1 << port_q, vid_q, mac_q[47:12]};
            end else begin
              next = '0;  // a station that moves to a full port is forgotten
            end
          end
        end else if (job_q == Command) begin
          command_done_o <= 1'b1;
          if (command_i == AddStatic) begin
            if (placed) next = {5'd0, 3'b110, command_data_i[7:0], vid_q, mac_q[47:12]};
            static_refused_o <= !placed;
          end
          if (command_i == RemoveStatic && old.is_static) next = '0;
        end else if (hits != '0) begin
          // The bucket is visited again until nothing in it is left to remove.
          next = '0;
          vid_q <= old.vid;
          vlan_read_q <= 1'b1;
          phase_q <= Wait;
        end else if (job_q == Age) begin
          new_row_q <= row;
          for (int w = 0; w < Ways; w++) new_row_q[w].fresh <= 1'b0;
          mac_write_q <= written[bucket_q[5:0]];
          age_bucket_q <= next_bucket();
          ageing_o <= next_bucket() != '0;
        end else begin
          flush_bucket_q <= next_bucket();
          flushing_o <= next_bucket() != '0;
        end

        new_vlan_q <= vlan;
        if (next != old) begin : change
          automatic logic was_learned = old.valid && !old.is_static;
          automatic logic is_learned = next.valid && !next.is_static;
          new_row_q <= row;
          new_row_q[way] <= next;
          mac_write_q <= 1'b1;
          for (int p = 0; p < Ports; p++) begin
            port_learned_o[p] <= port_learned_o[p] + 15'(is_learned && next.ports[p])
                                                   - 15'(was_learned && old.ports[p]);
          end
          new_vlan_q.learned <= vlan.learned + 15'(is_learned) - 15'(was_learned);
          vlan_write_q <= !sweep;
        end
        if (job_q == Command && command_i == WriteVlanControl) begin
          new_vlan_q.control <= command_data_i;
          vlan_write_q <= 1'b1;
        end
        if (job_q == Command && command_i == WriteVlanLimit) begin
          new_vlan_q.limit <= command_data_i[14:0];
          vlan_write_q <= 1'b1;
        end
      end

      Forward: begin
        if (job_q == Frame) begin : forward
          automatic ports_t hits = ways_with(destination_q[47:12]);
          automatic ports_t ports = hits != '0 ? row[2'(lowest_port(hits))].ports : '1;
          automatic logic reserved = destination_q[47:4] == 44'h0180_c200_000;
          ports &= AllPorts & vlan.control.members & ~(8'd1 << port_q);
          if (reserved || !admitted_q) ports = '0;
          descriptor_o.untagged <= vlan.control.keep_tags ? {8{!descriptor_o.shape.has_tag}}
                                                          : vlan.control.untagged;
          descriptor_o.vid <= vlan.control.keep_tags ? descriptor_o.shape.tci.vid : vid_q;
          descriptor_o.ports <= ports;
          drop_o[2] <= admitted_q && ports == '0;
          push_o[PortBits'(port_q)] <= 1'b1;
        end
        phase_q <= Pick;
      end

      Wait: phase_q <= Return;

      // The VLAN of a swept station gets its place back.
      default: begin
        new_vlan_q <= vlan;
        new_vlan_q.learned <= vlan.learned - 1;
        vlan_write_q <= 1'b1;
        phase_q <= Pick;
      end
    endcase

    if (age_i) ageing_o <= 1'b1;
    if (flush_i) flushing_o <= 1'b1;

    if (!rst_ni) begin
      phase_q <= Pick;
      job_q <= Frame;
      last_chore_q <= Command;
      port_q <= '0;
      header_taken_o <= '0;
      push_o <= '0;
      command_done_o <= 1'b0;
      mac_write_q <= 1'b0;
      vlan_write_q <= 1'b0;
      port_learned_o <= '0;
      static_refused_o <= 1'b0;
      ageing_o <= 1'b0;
      flushing_o <= 1'b0;
      age_bucket_q <= '0;
      flush_bucket_q <= '0;
    end
  end

endmodule
