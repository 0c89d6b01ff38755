// Runs one job for each tag at a time. A product takes longer than a sum, so results overtake.
module tagged_alu (
  input  logic        clk_i,
  input  logic        rst_ni,

  input  logic        job_go_i,
  output logic        job_take_o,
  input  logic [1:0]  job_tag_i,
  input  logic [1:0]  job_op_i,
  input  logic [15:0] job_a_i,
  input  logic [15:0] job_b_i,

  // One pulse for each result.
  output logic        done_pulse_o,
  output logic [1:0]  done_tag_o,
  output logic [31:0] done_value_o
);
  logic [3:0]  busy_q;
  logic [2:0]  left_q [4];
  logic [31:0] value_q[4];

  assign job_take_o   = busy_q != '1;
  assign done_value_o = value_q[done_tag_o];

  always_comb begin
    {done_pulse_o, done_tag_o} = '0;
    for (int tag = 0; tag < 4; tag++) begin
      if (busy_q[tag] && left_q[tag] == 0) {done_pulse_o, done_tag_o} = {1'b1, 2'(tag)};
    end
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      busy_q <= '0;
    end else begin
      if (done_pulse_o) busy_q[done_tag_o] <= 1'b0;
      if (job_go_i && job_take_o) busy_q[job_tag_i] <= 1'b1;
    end
  end

  always_ff @(posedge clk_i) begin
    for (int tag = 0; tag < 4; tag++) begin
      if (left_q[tag] != 0) left_q[tag] <= left_q[tag] - 1'b1;
    end
    if (job_go_i && job_take_o) begin
      left_q[job_tag_i] <= job_op_i == 2 ? 3'd6 : 3'd1;
      unique case (job_op_i)
        2'd0:    value_q[job_tag_i] <= 32'(job_a_i) + 32'(job_b_i);
        2'd1:    value_q[job_tag_i] <= 32'(job_a_i) - 32'(job_b_i);
        default: value_q[job_tag_i] <= 32'(job_a_i) * 32'(job_b_i);
      endcase
    end
  end
endmodule
