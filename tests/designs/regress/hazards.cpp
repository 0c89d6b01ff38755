#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>

// Returns how often this process has called it.
extern "C" int misbehave(const char* text) {
  static int calls = 0;
  const std::string how = text;
  std::printf("about to %s\n", how.empty() ? "behave" : text);
  if (how == "crash") std::raise(SIGABRT);
  if (how == "exit") std::exit(0);
  // Waits for as long as the file `hold` is there.
  while (how == "wait" && access("hold", F_OK) == 0) usleep(10000);
  while (how == "hang") pause();
  const std::string line(how == "flood" ? 1 << 16 : 0, 'x');
  while (how == "flood") std::puts(line.c_str());
  return ++calls;
}
