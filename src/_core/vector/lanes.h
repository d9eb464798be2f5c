/* One vector register, and the few operations on it that differ between instruction sets.
 *
 * The including file defines LANES, REGISTERS, TARGET, and the USE_* names that apply to it.
 */
#include <math.h>
#include <string.h>

#include "primitives.h"

#if defined(USE_AVX512) || defined(USE_AVX2)
#include <immintrin.h>
#elif defined(USE_NEON)
#include <arm_neon.h>
#endif

#define INLINE static inline __attribute__((always_inline)) TARGET
#define PRIMITIVE static TARGET
#define UNROLLED _Pragma("GCC unroll 24")
#define EACH_VECTOR(i, n) for (ptrdiff_t i = 0; i < (n); i += LANES)

/* The constraint of an empty asm statement, which hides a vector's value from the optimiser. */
#if defined(__x86_64__)
#define IN_A_REGISTER "+v"
#elif defined(__aarch64__)
#define IN_A_REGISTER "+w"
#else
#define IN_A_REGISTER "+m"
#endif

typedef float floats __attribute__((vector_size(4 * LANES)));
typedef int32_t ints __attribute__((vector_size(4 * LANES)));
typedef uint32_t words __attribute__((vector_size(4 * LANES)));
typedef uint16_t halves __attribute__((vector_size(2 * LANES)));
typedef uint8_t bytes __attribute__((vector_size(LANES)));

INLINE floats load(const void *from) {
    floats x;
    memcpy(&x, from, sizeof x);
    return x;
}

INLINE void store(void *to, floats x) { memcpy(to, &x, sizeof x); }

INLINE floats splat(float x) { return x - (floats){0}; }

INLINE floats splat_word(const void *from) {
    uint32_t word;
    memcpy(&word, from, sizeof word);
    return (floats)(word + (words){0});
}

/* Keeps the compiler from loading x again at each use, or from holding it once for each type. */
INLINE floats held(floats x) {
    __asm__("" : IN_A_REGISTER(x));
    return x;
}

INLINE floats magnitude(floats x) { return (floats)((words)x & 0x7fffffff); }

/* `dot_int8` adds four products of a signed activation and a weight to each 32-bit lane.
 * `dot_int16` adds two products of signed numbers, to lanes that only have the type of floats.
 * `interleave` takes lanes from x and y in turn: from their lower halves, or their upper ones. */

#if defined(USE_AVX512)

#define WEIGHT_OFFSET 128
INLINE floats lesser(floats x, floats y) { return _mm512_min_ps(x, y); }
INLINE floats greater(floats x, floats y) { return _mm512_max_ps(x, y); }
INLINE float lane_sum(floats x) { return _mm512_reduce_add_ps(x); }
INLINE float lane_max(floats x) { return _mm512_reduce_max_ps(x); }
INLINE unsigned above(floats x, floats y) { return _mm512_cmp_ps_mask(x, y, _CMP_GT_OQ); }
INLINE bytes low_bytes(ints x) { return (bytes)_mm512_cvtepi32_epi8((__m512i)x); }
INLINE floats root(floats x) { return _mm512_sqrt_ps(x); }

INLINE floats interleave(floats x, floats y, int half) {
    ints from = {0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23};
    return _mm512_permutex2var_ps(x, (__m512i)(from + 8 * half), y);
}

INLINE floats reciprocal(floats x) {
    x = lesser(splat(1e30f), x); /* Newton's step would turn infinity into NaN */
    floats guess = _mm512_rcp14_ps(x);
    return guess + guess * (1.0f - x * guess);
}

#if defined(USE_VNNI)
#define ACTIVATION_LEVELS 127
INLINE ints dot_int8(ints sum, ints x, ints w) {
    return (ints)_mm512_dpbusd_epi32((__m512i)sum, (__m512i)w, (__m512i)x);
}

INLINE floats dot_int16(floats sum, floats x, floats w) {
    __asm__("vpdpwssd %1, %2, %0" : "+v"(sum) : "v"(x), "v"(w));
    return sum;
}
#else
#define ACTIVATION_LEVELS 63 /* vpmaddubsw saturates beyond 2 * 255 * 64 */
INLINE ints dot_int8(ints sum, ints x, ints w) {
    __m512i pairs = _mm512_maddubs_epi16((__m512i)w, (__m512i)x);
    return sum + (ints)_mm512_madd_epi16(pairs, _mm512_set1_epi16(1));
}

INLINE floats dot_int16(floats sum, floats x, floats w) {
    return held((floats)((ints)sum + (ints)_mm512_madd_epi16((__m512i)w, (__m512i)x)));
}
#endif

#elif defined(USE_AVX2)

#define WEIGHT_OFFSET 128
#define ACTIVATION_LEVELS 63 /* vpmaddubsw saturates beyond 2 * 255 * 64 */
INLINE floats lesser(floats x, floats y) { return _mm256_min_ps(x, y); }
INLINE floats greater(floats x, floats y) { return _mm256_max_ps(x, y); }
INLINE floats reciprocal(floats x) { return 1.0f / x; }

INLINE floats root(floats x) { return _mm256_sqrt_ps(x); }
INLINE unsigned above(floats x, floats y) { return _mm256_movemask_ps((floats)(x > y)); }

INLINE floats interleave(floats x, floats y, int half) {
    floats low = _mm256_unpacklo_ps(x, y), high = _mm256_unpackhi_ps(x, y);
    return half ? _mm256_permute2f128_ps(low, high, 0x31) : _mm256_permute2f128_ps(low, high, 0x20);
}

INLINE float lane_sum(floats x) {
    x += _mm256_permute2f128_ps(x, x, 1);
    x += _mm256_permute_ps(x, 0x4e);
    return x[0] + x[1];
}

INLINE float lane_max(floats x) {
    x = greater(x, _mm256_permute2f128_ps(x, x, 1));
    x = greater(x, _mm256_permute_ps(x, 0x4e));
    return greater(x, _mm256_permute_ps(x, 0xb1))[0];
}

INLINE bytes low_bytes(ints x) {
    __m256i picked = _mm256_shuffle_epi8((__m256i)x, _mm256_set1_epi32(0x0c080400));
    __m128i low = _mm256_castsi256_si128(picked), high = _mm256_extracti128_si256(picked, 1);
    return (bytes)_mm_cvtsi128_si64(_mm_unpacklo_epi32(low, high));
}

/* `dot_int8`, but a lane is two sums of 16 bits until it is `lengthened`. With intrinsics, gcc would
 * copy each sum between the registers of two types. */
#define SHORT_SUMS 1
INLINE floats short_dot_int8(floats sum, floats x, floats w) {
    floats pairs;
    __asm__ volatile("vpmaddubsw %2, %3, %1; vpaddw %1, %0, %0"
                     : "+x"(sum), "=&x"(pairs) : "x"(x), "x"(w));
    return sum;
}

INLINE floats dot_int16(floats sum, floats x, floats w) {
    floats pairs;
    __asm__ volatile("vpmaddwd %2, %3, %1; vpaddd %1, %0, %0"
                     : "+x"(sum), "=&x"(pairs) : "x"(x), "x"(w));
    return sum;
}

INLINE ints lengthened(ints sum) {
    return (ints)_mm256_madd_epi16((__m256i)sum, _mm256_set1_epi16(1));
}

/* In lanes 0 and 2, the sum of the lanes whose products go to each half of a short sum. */
INLINE floats half_sums(floats x) {
    x += _mm256_permute2f128_ps(x, x, 1);
    return x + _mm256_permute_ps(x, 0xb1);
}

#else /* four lanes: NEON, or whatever the compiler makes of plain C */

#define WEIGHT_OFFSET 0
#define ACTIVATION_LEVELS 127
INLINE floats reciprocal(floats x) { return 1.0f / x; }
INLINE bytes low_bytes(ints x) { return __builtin_convertvector(x, bytes); }
INLINE float lane_sum(floats x) { return (x[0] + x[2]) + (x[1] + x[3]); }

INLINE floats root(floats x) {
    return (floats){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
}

INLINE floats interleave(floats x, floats y, int half) {
    return half ? (floats){x[2], y[2], x[3], y[3]} : (floats){x[0], y[0], x[1], y[1]};
}

INLINE unsigned above(floats x, floats y) {
    ints bits = (x > y) & (ints){1, 2, 4, 8};
    return bits[0] | bits[1] | bits[2] | bits[3];
}

#if defined(USE_NEON)
INLINE floats lesser(floats x, floats y) { return vminq_f32(x, y); }
INLINE floats greater(floats x, floats y) { return vmaxq_f32(x, y); }
INLINE float lane_max(floats x) { return vmaxvq_f32(x); }

INLINE ints dot_int8(ints sum, ints x, ints w) {
#if defined(USE_DOTPROD)
    return vdotq_s32(sum, (int8x16_t)w, (int8x16_t)x);
#else
    int16x8_t low = vmull_s8(vget_low_s8((int8x16_t)w), vget_low_s8((int8x16_t)x));
    return vpadalq_s16(sum, vpaddq_s16(low, vmull_high_s8((int8x16_t)w, (int8x16_t)x)));
#endif
}

INLINE floats dot_int16(floats sum, floats x, floats w) {
    int32x4_t low = vmull_s16(vget_low_s16((int16x8_t)w), vget_low_s16((int16x8_t)x));
    return (floats)((ints)sum + vpaddq_s32(low, vmull_high_s16((int16x8_t)w, (int16x8_t)x)));
}
#else
INLINE floats choose(ints mask, floats x, floats y) {
    return (floats)((mask & (ints)x) | (~mask & (ints)y));
}
INLINE floats lesser(floats x, floats y) { return choose(x < y, x, y); }
INLINE floats greater(floats x, floats y) { return choose(x > y, x, y); }

INLINE float lane_max(floats x) {
    x = greater(x, (floats){x[2], x[3], x[0], x[1]});
    return x[0] > x[1] ? x[0] : x[1];
}

INLINE ints dot_int8(ints sum, ints x, ints w) {
    typedef int16_t shorts __attribute__((vector_size(4 * LANES)));
    shorts even = ((shorts)((words)x << 8) >> 8) * ((shorts)((words)w << 8) >> 8);
    shorts pairs = even + ((shorts)x >> 8) * ((shorts)w >> 8); /* 2 * 127 * 127 fits */
    return sum + ((ints)pairs >> 16) + ((ints)((words)pairs << 16) >> 16);
}

INLINE floats dot_int16(floats sum, floats x, floats w) {
    ints even = ((ints)((words)x << 16) >> 16) * ((ints)((words)w << 16) >> 16);
    return (floats)((ints)sum + even + ((ints)x >> 16) * ((ints)w >> 16));
}
#endif

#endif

#if !defined(SHORT_SUMS)
#define SHORT_SUMS 0
INLINE ints lengthened(ints sum) { return sum; }
#endif
