// The one interface between a compiled design and its host: a table of C functions.
#ifndef PINWRIGHT_TABLE_H
#define PINWRIGHT_TABLE_H

#include <stddef.h>
#include <stdint.h>

// Goes up whenever anything in this file changes.
#define PINWRIGHT_TABLE_VERSION 2

// One running copy of a design. It stays on the thread that created it.
typedef struct pinwright_instance pinwright_instance;

typedef enum pinwright_status {
  PINWRIGHT_RUNNING = 0,
  PINWRIGHT_FINISH,
  PINWRIGHT_ERROR,
  PINWRIGHT_ASSERTION,
  PINWRIGHT_FATAL,
  PINWRIGHT_NO_SETTLE,
} pinwright_status;

// The strings last until the next call on the instance.
typedef struct pinwright_stop {
  pinwright_status status;
  const char* file;
  uint32_t line;
  const char* message;
} pinwright_stop;

// What a design may ask of its host.
typedef struct pinwright_host {
  const void* context;
  // Reads or writes a named memory. Returns 0 if the host has none of that name.
  int (*access_memory)(const void* context, const char* name, uint64_t address, uint8_t* data,
                       size_t length, int write);
} pinwright_host;

// No function throws. Times are picoseconds.
typedef struct pinwright_table {
  uint32_t version;
  // Returns null if the design cannot be constructed.
  pinwright_instance* (*create)(uint64_t seed, int argc, const char** argv, pinwright_host host);
  void (*destroy)(pinwright_instance*);
  // The storage of a top-level signal, which never moves.
  void* (*signal)(pinwright_instance*, uint32_t slot);
  // Whether combinational logic may read a top-level signal.
  int (*feeds_logic)(pinwright_instance*, uint32_t slot);
  // `settled` promises that no input that feeds such logic has changed since the last call.
  pinwright_status (*eval)(pinwright_instance*, uint64_t time, int settled);
  pinwright_status (*finish)(pinwright_instance*);
  // While not armed, assertions, `$error`, `$fatal` and `$stop` count only in `initial` blocks.
  void (*arm)(pinwright_instance*, int armed);
  // UINT64_MAX if no delay is pending.
  uint64_t (*next_event)(pinwright_instance*);
  // Describes the last status, and clears it unless the instance cannot go on.
  pinwright_stop (*take_stop)(pinwright_instance*);
  // What was printed since the last call. Lasts until the next call on the instance.
  const char* (*take_output)(pinwright_instance*, size_t* length);
  // These two return 0 on failure, or if the design was built without the feature.
  int (*open_waves)(pinwright_instance*, const char* path);
  int (*write_coverage)(pinwright_instance*, const char* path);
  // Copies the code coverage counters out, or in, if `length` is their number, which it returns.
  size_t (*copy_counts)(pinwright_instance*, uint32_t* counts, size_t length, int store);
  void (*dump)(pinwright_instance*, uint64_t time);
  void (*close_waves)(pinwright_instance*);
  // The index of a reference model written in C, or -1.
  int (*find_reference)(const char* name);
  int (*call_reference)(pinwright_instance*, int index, const uint64_t* input, size_t input_words,
                        uint64_t* output, size_t output_words);
} pinwright_table;

#endif
