// Frame replication and elimination: tag types and counters.
package frer_pkg;

  localparam logic [15:0] VlanEtherType = 16'h8100;
  localparam logic [15:0] RtagEtherType = 16'hf1c1;

  // The longest history of the vector recovery algorithm.
  localparam int History = 64;

  // What the tag remover found in a frame.
  typedef struct packed {
    logic        errored;
    logic        numbered;
    logic [15:0] number;
  } arrival_t;

  // The counters, in the order of their registers.
  typedef enum logic [2:0] {
    Passed,
    Discarded,
    Rogue,
    OutOfOrder,
    Lost,
    Tagless,
    Resets,
    Errored
  } counter_e;

endpackage
