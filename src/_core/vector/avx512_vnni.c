#if defined(__x86_64__)
#define TABLE hran_avx512_vnni
#define NAME "avx512-vnni"
#define TARGET __attribute__((target("avx512f,avx512bw,avx512dq,avx512vnni,fma")))
#define LANES 16
#define REGISTERS 32
#define USE_AVX512
#define USE_VNNI
#include "table.h"
#endif
