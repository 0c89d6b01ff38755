// Takes one job at a time, works on it for `length` cycles, and hands back its tag.
// `+fault=NAME` breaks it in one way, so that one build serves every test.
typedef struct packed {
  logic [2:0] state;
  logic [3:0] jobs;
} status_t;

module worker #(
  parameter int Longest = 7
) (
  input  logic              clk,
  input  logic              rst,
  input  logic              job_valid,
  output logic              job_ready,
  input  logic [3:0]        job_tag,
  input  logic [2:0]        job_length,
  input  logic [31:0]       job_key,
  output logic              done_valid,
  input  logic              done_ready,
  output logic [3:0]        done_tag,
  output logic              booted,
  output logic              busy,
  output logic              ack,
  output status_t           status,
  output logic signed [3:0] level,
  output logic [199:0]      shadow,
  output logic [4:1]        lamps
);
  string fault = "";
  initial void'($value$plusargs("fault=%s", fault));

  logic [3:0] left;
  logic [2:0] boot, acks;
  logic [3:0] tags[4];
  wire take = job_valid && job_ready;

  assign booted = boot == (fault == "slow_boot" ? 7 : 4);
  assign job_ready = booted && status.state[0];
  assign busy = (status.state[1] && !(fault == "busy_blinks" && left == 5))
             || (fault == "busy_while_done" && done_valid && done_tag == 9);
  assign done_valid = status.state[2];
  assign ack = acks[fault == "late_ack" ? 2 : 1];
  assign level = fault == "level_too_low" && done_tag == 3 ? -4'sd5 : -4'sd4;
  assign lamps = {busy, 2'b00, fault == "lamp_stuck" ? 1'b0 : done_valid};

  always_ff @(posedge clk) begin
    acks <= {acks[1:0], take};
    if (!booted) boot <= boot + 1;
    if (take) begin
      status <= '{state: 3'b010, jobs: status.jobs + (fault == "counts_twice" && &job_tag ? 2 : 1)};
      left <= 4'(job_length) + 4'(fault == "slow" && &job_length);
      done_tag <= job_tag ^ 4'(fault == "wrong_tag" && job_tag == 6);
      tags[status.jobs[1:0]^2'(fault == "wrong_slot")] <= job_tag;
      shadow <= {job_key, 136'd0, job_key};
      // A job with this tag is lost.
      if (fault == "drops" && job_tag == 11) status.state <= 3'b001;
    end else if (status.state[1]) begin
      left <= left - 1;
      if (left == 0) status.state <= fault == "two_states" && done_tag == 2 ? 3'b110 : 3'b100;
      if (fault == "shadow_drifts" && left == 6) shadow[150] <= 1'b1;
    end else if (done_valid && done_ready) begin
      status.state <= 3'b001;
    end
    if (rst) begin
      status <= '{state: 3'b001, jobs: 0};
      {boot, acks} <= '0;
    end
  end
endmodule
