// The sizes and records that the parts of the switch share.

package switch_pkg;

  localparam int unsigned MaxPorts = 8;
  localparam int unsigned Ways = 4;  // entries in each of the MAC table's 4096 buckets

  // Frame lengths in bytes, FCS included.
  localparam logic [10:0] MinLength = 64;
  localparam logic [10:0] MaxUntagged = 1518;
  localparam logic [10:0] MaxTagged = 1522;

  typedef logic [MaxPorts-1:0] ports_t;  // one bit for each port
  typedef logic [2:0] port_t;
  typedef logic [11:0] vid_t;
  typedef logic [11:0] bucket_t;
  typedef logic [47:0] mac_t;            // the first byte on the wire is bits 47:40
  typedef logic [14:0] stations_t;       // a number of stations; all ones limits nothing
  typedef logic [9:0] pointer_t;         // a word of an ingress buffer, and a wrap bit

  localparam pointer_t BufferWords = 512;

  typedef struct packed {
    logic [3:0] pcp_dei;
    vid_t       vid;
  } tci_t;

  // What the receiver found in a good frame. The TCI of an untagged frame is zero.
  typedef struct packed {
    logic        has_tag;
    tci_t        tci;
    logic [10:0] length;
  } shape_t;

  // How a frame leaves.
  typedef struct packed {
    ports_t ports;
    ports_t untagged;
    vid_t   vid;
    shape_t shape;
  } descriptor_t;

  // A MAC table entry. The low 12 address bits follow from the bucket, so they are not stored.
  typedef struct packed {
    logic [4:0]   unused;
    logic         valid;
    logic         is_static;
    logic         fresh;  // seen since the last ageing sweep
    ports_t       ports;  // a learned station has exactly one
    vid_t         vid;
    logic [47:12] mac;
  } entry_t;

  typedef entry_t [Ways-1:0] row_t;

  typedef struct packed {
    logic   keep_tags;  // frames leave as they came, whatever `untagged` says
    ports_t untagged;
    ports_t members;
  } vlan_control_t;

  typedef struct packed {
    vlan_control_t control;
    stations_t     limit;
    stations_t     learned;
  } vlan_t;

  localparam vlan_t DefaultVlan = {1'b1, 8'h00, 8'hff, 15'h7fff, 15'd0};

  // What the registers ask of the tables.
  typedef enum logic [2:0] {
    ReadVlan, WriteVlanControl, WriteVlanLimit, AddStatic, RemoveStatic
  } command_e;

  // What a port counts, in the order of its registers.
  typedef enum logic [2:0] {
    RxFrames, RxRunts, RxOversize, RxFcsErrors, RxSourceDrops, RxVlanDrops, RxFiltered, TxFrames
  } counter_e;

  function automatic bucket_t bucket_of(mac_t mac, vid_t vid);
    return mac[11:0] ^ mac[23:12] ^ mac[35:24] ^ mac[47:36] ^ vid;
  endfunction

  // The first candidate after `last`, going round. There must be one.
  function automatic port_t next_turn(ports_t candidates, port_t last);
    ports_t later = candidates & (8'hfe << last);
    return lowest_port(later != '0 ? later : candidates);
  endfunction

  function automatic port_t lowest_port(ports_t ports);
    ports_t lowest = ports & -ports;
    return {|(lowest & 8'hf0), |(lowest & 8'hcc), |(lowest & 8'haa)};
  endfunction

  function automatic logic [7:0] words_in(logic [10:0] length);
    return 8'((length + 11'd7) >> 3);
  endfunction

endpackage
