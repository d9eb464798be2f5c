#include "arm_features.h"
#include "primitives.h"
#include "x86_features.h"

extern const Primitives hran_portable, hran_avx2, hran_avx512, hran_avx512_vnni, hran_avx512_bf16,
    hran_neon, hran_neon_dot;

int hran_supported_primitives(const Primitives **found) {
    int count = 0;
#if defined(__x86_64__)
    Features has = x86_features();
#if defined(BUILDS_BF16)
    if (has.bf16) found[count++] = &hran_avx512_bf16;
#endif
    if (has.vnni) found[count++] = &hran_avx512_vnni;
    if (has.avx512) found[count++] = &hran_avx512;
    if (has.avx2) found[count++] = &hran_avx2;
#elif defined(__aarch64__)
#if defined(DOTPROD_TARGET)
    if (HAS_DOTPROD) found[count++] = &hran_neon_dot;
#endif
    found[count++] = &hran_neon;
#endif
    found[count++] = &hran_portable;
    return count;
}
