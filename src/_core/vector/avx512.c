#if defined(__x86_64__)
#define TABLE hran_avx512
#define NAME "avx512-base"
#define TARGET __attribute__((target("avx512f,avx512bw,avx512dq,fma")))
#define LANES 16
#define REGISTERS 32
#define USE_AVX512
#include "table.h"
#endif
