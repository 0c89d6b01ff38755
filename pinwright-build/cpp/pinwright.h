// What C and C++ sources that are compiled with a design may call.
#ifndef PINWRIGHT_H
#define PINWRIGHT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Back-door access to a memory of the bench. An unknown name fails the run.
void pinwright_memory_load(const char* name, uint64_t address, void* data, size_t length);
void pinwright_memory_store(const char* name, uint64_t address, const void* data, size_t length);

// The same for a little-endian value of 1 to 8 bytes. `pinwright_pkg` imports these two.
unsigned long long pinwright_memory_read(const char* name, unsigned long long address, int bytes);
void pinwright_memory_write(const char* name, unsigned long long address, int bytes,
                            unsigned long long data);

// A reference model. It fills `output`, which starts at zero, and returns 0 if this input gives
// no output. Both vectors are 64-bit words, the lowest first.
typedef int pinwright_reference(const uint64_t* input, size_t input_words, uint64_t* output,
                                size_t output_words);
void pinwright_register_reference(const char* name, pinwright_reference* function);

// Lets a bench use `function` under its own name.
#define PINWRIGHT_REFERENCE(function)                                             \
  __attribute__((constructor)) static void pinwright_register_##function(void) { \
    pinwright_register_reference(#function, function);                            \
  }

#ifdef __cplusplus
}
#endif

#endif
