#if defined(__aarch64__)
#define TABLE hran_neon
#define NAME "neon-base"
#define TARGET
#define LANES 4
#define REGISTERS 32
#define USE_NEON
#include "table.h"
#endif
