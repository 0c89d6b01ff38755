// The protection state machine of one end. It weighs commands, defects and the far end's request,
// and gives the request to send and the path to use.
module aps_controller
  import aps_pkg::*;
(
  input  logic        clk_i,
  input  logic        enable_i,
  input  logic        tick_i,

  input  logic        revertive_i,
  input  logic [23:0] wait_to_restore_i,  // ticks

  input  command_e    command_i,          // for one cycle
  input  defect_e     working_i,
  input  defect_e     protection_i,
  input  message_t    remote_i,

  output message_t    state_o
);

  localparam message_t Idle = '{NoRequest, Working};
  localparam message_t Answering = '{NoRequest, Protection};

  message_t    command_q;
  logic        degraded_first_q;  // the path that degraded first
  logic        recovering_q;      // our own defect cleared while the far end's request stood
  logic [23:0] wait_q;

  function automatic message_t defect_request(logic degraded);
    if (protection_i == Failed) return '{ProtectionFail, Working};
    if (working_i == Failed) return '{SignalFail, Protection};
    if (working_i == Degraded || protection_i == Degraded) return '{SignalDegrade, !degraded};
    return Idle;
  endfunction

  function automatic message_t command_request();
    case (command_i)
      CommandLockout:            return '{Lockout, Working};
      CommandForce:              return '{ForcedSwitch, Protection};
      CommandManualToProtection: return '{ManualSwitch, Protection};
      CommandManualToWorking:    return '{ManualSwitch, Working};
      default:                   return Idle;
    endcase
  endfunction

  function automatic logic beats_remote(message_t own);
    if (own.request != remote_i.request) return own.request > remote_i.request;
    if (own.path == remote_i.path) return 1'b1;
    // Equal requests for different paths: the earlier degrade wins, and otherwise working.
    return own.path == Working && (own.request == ManualSwitch || own == state_o);
  endfunction

  // The next state when neither end has a defect or a command.
  function automatic message_t resting(logic after_defect);
    logic answering;
    answering = state_o == Answering;
    if (revertive_i) begin
      if (state_o.request == WaitToRestore && wait_q != '0) return state_o;
      if (after_defect && (!answering || remote_i == state_o)) return '{WaitToRestore, Protection};
      return '{NoRequest, remote_i.request == WaitToRestore};
    end
    if (remote_i.request == WaitToRestore) return Answering;
    if (remote_i.request == DoNotRevert) return '{DoNotRevert, Protection};
    if (state_o.path == Working || (answering && remote_i.path == Working)) return Idle;
    return '{DoNotRevert, Protection};
  endfunction

  always_ff @(posedge clk_i) begin
    message_t own, next, asked;
    logic degraded, after_defect;

    degraded = degraded_first_q;
    if ((working_i == Degraded) != (protection_i == Degraded)) degraded = protection_i == Degraded;
    after_defect = recovering_q ||
                   (state_o.request inside {SignalFail, SignalDegrade} && state_o.path);

    own = defect_request(degraded);
    if (command_q.request > own.request) own = command_q;
    if (own.request != NoRequest && beats_remote(own)) next = own;
    else if (remote_i.request >= ManualSwitch) next = '{NoRequest, remote_i.path};
    else next = resting(after_defect);

    state_o          <= next;
    degraded_first_q <= degraded;
    recovering_q     <= after_defect && next == Answering;

    if (state_o.request != WaitToRestore) wait_q <= wait_to_restore_i;
    else if (tick_i && wait_q != '0) wait_q <= wait_q - 1'b1;

    // A command that is overridden is forgotten.
    if (next != command_q) command_q <= Idle;
    if (command_i == CommandClear) begin
      command_q <= Idle;
      if (next.request == WaitToRestore) wait_q <= '0;
    end else if (command_i != CommandNone) begin
      asked = command_request();
      if (asked.request > next.request && beats_remote(asked)) command_q <= asked;
    end

    if (!enable_i) begin
      state_o          <= Idle;
      command_q        <= Idle;
      degraded_first_q <= Working;
      recovering_q     <= 1'b0;
    end
  end

endmodule
