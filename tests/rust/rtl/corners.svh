`define DELAY 3
