/* What an x86 CPU can do, from CPUID itself: older compilers' __builtin_cpu_supports finds no
 * feature unless the maker is Intel or AMD. */
#if defined(__x86_64__)
#include <cpuid.h>

/* gcc 9 and clang 8 know nothing of bfloat16, so they build the other kernel sets alone. */
#if defined(__clang__) ? __clang_major__ >= 9 : __GNUC__ >= 10
#define BUILDS_BF16
#endif

typedef struct {
    int avx2, avx512, vnni, bf16; /* each implies those before it */
} Features;

static inline int has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

static inline Features x86_features(void) {
    enum { SAVES_YMM = 0x06, SAVES_ZMM = 0xe6, LEAF_7_1_BF16 = 1 << 5 };
    Features has = {0};
    unsigned a, b, c, d, saved;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !has_all(c, bit_OSXSAVE | bit_AVX | bit_FMA)) return has;
    __asm__("xgetbv" : "=a"(saved), "=d"(d) : "c"(0)); /* the registers that the system keeps */
    if (!__get_cpuid_count(7, 0, &a, &b, &c, &d)) return has;
    has.avx2 = has_all(saved, SAVES_YMM) && has_all(b, bit_AVX2);
    has.avx512 = has.avx2 && has_all(saved, SAVES_ZMM) &&
                 has_all(b, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ);
    has.vnni = has.avx512 && has_all(c, bit_AVX512VNNI);
    has.bf16 = has.vnni && a >= 1 && __get_cpuid_count(7, 1, &a, &b, &c, &d) && (a & LEAF_7_1_BF16);
    return has;
}
#endif
