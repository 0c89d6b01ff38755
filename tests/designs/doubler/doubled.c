#include "pinwright.h"

static int doubled(const uint64_t* input, size_t inputs, uint64_t* output, size_t outputs) {
  output[0] = 2 * input[0];
  return 1;
}
PINWRIGHT_REFERENCE(doubled)
