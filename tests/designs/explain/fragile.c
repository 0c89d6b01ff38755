#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "Vfragile__Dpi.h"

void break_down(svBit hang) {
  fclose(fopen("broke_down", "w"));
  while (hang) pause();
  abort();
}
