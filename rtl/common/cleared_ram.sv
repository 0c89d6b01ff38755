// A 4096-row RAM in which every row reads as ResetValue from the first cycle after reset.
//
// Nothing is swept clean. A second, small RAM keeps one "written" bit for each row, in 64 blocks
// of 64, and 64 flip-flops say which of those blocks mean anything. Reset clears only the
// flip-flops.

module cleared_ram #(
  parameter int unsigned      Width      = 32,
  parameter logic [Width-1:0] ResetValue = '0
) (
  input  logic             clk_i,
  input  logic             rst_ni,

  // The results appear one cycle after `read_i`, and stay until the next read.
  input  logic             read_i,
  input  logic [11:0]      read_row_i,
  output logic [Width-1:0] read_data_o,
  output logic [63:0]      read_written_o,  // the rows of the same block that were ever written

  input  logic             write_i,
  input  logic [11:0]      write_row_i,
  input  logic [Width-1:0] write_data_i
);

  logic [Width-1:0] rows_q[4096];
  logic [63:0]      written_q[64];
  logic [63:0]      block_used_q;

  function automatic logic [63:0] written(logic [5:0] block);
    return block_used_q[block] ? written_q[block] : '0;
  endfunction

  always_ff @(posedge clk_i) begin
    if (read_i) begin : read
      automatic logic [63:0] block = written(read_row_i[11:6]);
      read_written_o <= block;
      if (block[read_row_i[5:0]]) read_data_o <= rows_q[read_row_i];
      else read_data_o <= ResetValue;
    end
    if (write_i) begin
      rows_q[write_row_i] <= write_data_i;
      written_q[write_row_i[11:6]] <= written(write_row_i[11:6]) | (64'd1 << write_row_i[5:0]);
      block_used_q[write_row_i[11:6]] <= 1'b1;
    end
    if (!rst_ni) block_used_q <= '0;
  end

endmodule
