#include "Vdpi__Dpi.h"
#include "pinwright.h"
#include "scale.h"

int scaled(int value) { return SCALE * value + get_offset(); }

// Expects the byte at each odd address.
static int odd_bytes(const uint64_t* input, size_t input_words, uint64_t* output,
                     size_t output_words) {
  pinwright_memory_load("ram", input[0], output, 1);
  return input[0] & 1;
}
PINWRIGHT_REFERENCE(odd_bytes)
