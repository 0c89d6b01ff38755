// A small cut-through switch: 8-bit streams with no FCS, a CAM, no VLANs and no registers.
//
// A port holds the two addresses of a frame, has them learned and looked up, and then streams the
// rest straight through to all its egress ports at once. Reset is synchronous.

module small_switch #(
  parameter int unsigned Ports   = 3,
  parameter int unsigned Entries = 32
) (
  input  logic               clk,
  input  logic               rst,

  input  logic [Ports*8-1:0] s_tdata,
  input  logic [Ports-1:0]   s_tlast,
  input  logic [Ports-1:0]   s_tvalid,
  output logic [Ports-1:0]   s_tready,

  output logic [Ports*8-1:0] m_tdata,
  output logic [Ports-1:0]   m_tlast,
  output logic [Ports-1:0]   m_tvalid,
  input  logic [Ports-1:0]   m_tready
);

  typedef logic [Ports-1:0] ports_t;
  typedef logic [$clog2(Ports)-1:0] port_t;
  typedef enum logic [2:0] {Collect, LookUp, Claim, Replay, Stream} state_e;

  state_e      state_q[Ports];
  logic [95:0] addresses_q[Ports];  // the destination, then the source
  logic [3:0]  count_q[Ports];
  ports_t      targets_q[Ports];
  ports_t      claimed_q;           // by egress
  port_t       turn_q;              // the port that may use the CAM or claim its targets

  logic [47:0] station_q[Entries];
  port_t       home_q[Entries];
  int unsigned stored_q;

  function automatic int unsigned find(logic [47:0] address);
    for (int unsigned entry = 0; entry < Entries; entry++) begin
      if (entry < stored_q && station_q[entry] == address) return entry;
    end
    return Entries;
  endfunction

  ports_t room;  // by ingress: each of its targets can take a byte
  for (genvar p = 0; p < Ports; p++) begin : gen_ready
    assign room[p] = (targets_q[p] & m_tvalid & ~m_tready) == '0;
    assign s_tready[p] = state_q[p] == Collect || (state_q[p] == Stream && room[p]);
  end

  always_ff @(posedge clk) begin : ports
    automatic ports_t claimed = claimed_q;
    m_tvalid <= m_tvalid & ~m_tready;
    turn_q <= turn_q == port_t'(Ports - 1) ? '0 : turn_q + 1;

    for (int p = 0; p < Ports; p++) begin : port
      automatic logic [47:0] destination = addresses_q[p][95:48];
      automatic logic [47:0] source = addresses_q[p][47:0];
      automatic logic replay = state_q[p] == Replay;
      automatic logic last = !replay && s_tlast[p];

      if (state_q[p] == Collect ? s_tvalid[p] : replay && room[p]) begin
        addresses_q[p] <= {addresses_q[p][87:0], s_tdata[8*p+:8]};
        count_q[p] <= count_q[p] == 11 ? '0 : count_q[p] + 1;
        if (count_q[p] == 11) state_q[p] <= replay ? Stream : LookUp;
      end

      if (state_q[p] == LookUp && turn_q == port_t'(p)) begin : look_up
        automatic int unsigned known = find(source);
        automatic int unsigned found = find(destination);
        automatic ports_t targets = found < Entries ? ports_t'(1) << home_q[found] : '1;
        if (source[40] || source == '0) begin
          targets = '0;
        end else if (known < Entries) begin
          home_q[known] <= turn_q;
        end else if (stored_q < Entries) begin
          station_q[stored_q] <= source;
          home_q[stored_q] <= turn_q;
          stored_q <= stored_q + 1;
        end
        targets_q[p] <= targets & ~(ports_t'(1) << p);
        state_q[p] <= Claim;
      end

      if (state_q[p] == Claim && turn_q == port_t'(p) && (targets_q[p] & claimed) == '0) begin
        claimed |= targets_q[p];
        state_q[p] <= Replay;
      end

      if (room[p] && (replay || (state_q[p] == Stream && s_tvalid[p]))) begin
        for (int e = 0; e < Ports; e++) begin
          if (targets_q[p][e]) begin
            m_tvalid[e] <= 1'b1;
            m_tdata[8*e+:8] <= replay ? destination[47:40] : s_tdata[8*p+:8];
            m_tlast[e] <= last;
          end
        end
        if (last) begin
          claimed &= ~targets_q[p];
          state_q[p] <= Collect;
        end
      end

      if (rst) begin
        state_q[p] <= Collect;
        count_q[p] <= '0;
      end
    end

    claimed_q <= claimed;
    if (rst) begin
      m_tvalid <= '0;
      claimed_q <= '0;
      turn_q <= '0;
      stored_q <= 0;
    end
  end

endmodule
