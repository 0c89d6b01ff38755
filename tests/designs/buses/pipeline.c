#include "pinwright.h"

static uint64_t total;

static int running_sum(const uint64_t* input, size_t inputs, uint64_t* output, size_t outputs) {
  output[1] = total += input[0];
  return 1;
}
PINWRIGHT_REFERENCE(running_sum)

static int restart(const uint64_t* input, size_t inputs, uint64_t* output, size_t outputs) {
  total = 0;
  return 0;
}
PINWRIGHT_REFERENCE(restart)
