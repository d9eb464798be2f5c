#include "arm_features.h"
#include "primitives.h"

extern const Primitives hran_portable, hran_avx2, hran_avx512, hran_avx512_vnni, hran_avx512_bf16,
    hran_neon, hran_neon_dot;

#define HAS __builtin_cpu_supports

int hran_supported_primitives(const Primitives **found) {
    int count = 0;
#if defined(__x86_64__)
    int avx2 = HAS("avx2") && HAS("fma");
    int avx512 = avx2 && HAS("avx512f") && HAS("avx512bw") && HAS("avx512dq");
    int vnni = avx512 && HAS("avx512vnni");
    if (vnni && HAS("avx512bf16")) found[count++] = &hran_avx512_bf16;
    if (vnni) found[count++] = &hran_avx512_vnni;
    if (avx512) found[count++] = &hran_avx512;
    if (avx2) found[count++] = &hran_avx2;
#elif defined(__aarch64__)
#if defined(DOTPROD_TARGET)
    if (HAS_DOTPROD) found[count++] = &hran_neon_dot;
#endif
    found[count++] = &hran_neon;
#endif
    found[count++] = &hran_portable;
    return count;
}
