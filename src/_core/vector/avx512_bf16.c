#include "x86_features.h"

#if defined(BUILDS_BF16)
#define TABLE hran_avx512_bf16
#define NAME "avx512-bf16"
#define TARGET __attribute__((target("avx512f,avx512bw,avx512dq,avx512vnni,avx512bf16,fma")))
#define LANES 16
#define REGISTERS 32
#define USE_AVX512
#define USE_VNNI
#define USE_BF16
#include "table.h"
#endif
