// Linear protection switching: request codes, commands, defects and configuration.
package aps_pkg;

  localparam logic [15:0] OamEtherType = 16'h8902;
  localparam logic [7:0] ContinuityOpcode = 8'd1;
  localparam logic [7:0] ApsOpcode = 8'd39;

  // Paths, which are also the values of the requested signal.
  localparam logic Working = 1'b0;
  localparam logic Protection = 1'b1;

  // The higher code wins.
  typedef enum logic [3:0] {
    NoRequest      = 4'd0,
    DoNotRevert    = 4'd1,
    WaitToRestore  = 4'd5,
    ManualSwitch   = 4'd7,
    SignalDegrade  = 4'd9,
    SignalFail     = 4'd11,
    ForcedSwitch   = 4'd13,
    ProtectionFail = 4'd14,
    Lockout        = 4'd15
  } request_e;

  typedef struct packed {
    request_e request;
    logic     path;
  } message_t;

  typedef enum logic [2:0] {
    CommandNone,
    CommandClear,
    CommandLockout,
    CommandForce,
    CommandManualToProtection,
    CommandManualToWorking
  } command_e;

  typedef enum logic [1:0] {
    Healthy,
    Degraded,
    Failed
  } defect_e;

  typedef struct packed {
    logic revertive;
    logic bidirectional;
    logic one_to_one;
  } mode_t;

endpackage
