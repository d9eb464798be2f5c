#if defined(__x86_64__)
#define TABLE hran_avx2
#define NAME "avx2"
#define TARGET __attribute__((target("avx2,fma")))
#define LANES 8
#define REGISTERS 16
#define USE_AVX2
#include "table.h"
#endif
