/* Rounds rows to int8 operands.
 *
 * AVX2 multiplies bytes into 16 bits, and widening each product would halve its speed. So it adds
 * up a GROUP of words there, 16 products to a sum. By Cauchy and Schwarz that sum fits if the two
 * sides' norms multiply to less than 2^15, so the scales keep each norm under a bound. Few rows of
 * weights meet theirs. Sums wrap round on the way, from a start that cancels WEIGHT_OFFSET.
 */

enum { WEIGHT_LEVELS = 127, GROUP_NUMBERS = 4 * GROUP };
enum { WEIGHT_NORM = 253, ACTIVATION_NORM = 126 }; /* rounding adds up to 2 to each */

INLINE float peak_of(const float *x, ptrdiff_t n) {
    float peak = largest_magnitude(x, n);
    return peak > 1e-30f ? peak : 1e-30f;
}

/* Stores round(x) + offset, and returns round(x). */
INLINE floats store_int8(void *out, floats x, int offset) {
    floats shifted = x + ROUNDER;
    bytes y = low_bytes((ints)shifted + offset);
    memcpy(out, &y, sizeof y);
    return shifted - ROUNDER;
}

INLINE float round_weights(void *out, const float *x, ptrdiff_t n, int offset) {
    const float peak = peak_of(x, n), factor = WEIGHT_LEVELS / peak;
    EACH_VECTOR(i, n) store_int8((uint8_t *)out + i, load(x + i) * factor, offset);
    return peak / WEIGHT_LEVELS;
}

PRIMITIVE float to_int8(void *out, const float *x, ptrdiff_t n) {
    return round_weights(out, x, n, 0);
}

#if SHORT_SUMS

INLINE ptrdiff_t group_end(ptrdiff_t first, ptrdiff_t n) {
    return first + GROUP_NUMBERS < n ? first + GROUP_NUMBERS : n;
}

/* As many of the levels as keep the norms within a bound: a whole number, so the peak is exact. */
INLINE float levels_within(float bound, floats squared_norms, int levels) {
    const float norm = sqrtf(lane_max(squared_norms));
    return norm > bound ? floorf(levels * bound / norm) : levels;
}

INLINE floats load_weights(const uint8_t *from) {
    __m256i numbers = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)from));
    return __builtin_convertvector((ints)numbers - WEIGHT_OFFSET, floats);
}

/* A row past the bound is rounded again, so that an int8 file gives what its source does.
 * A product may begin at any strip of a row of weights, and so may a group. */
PRIMITIVE float weights_to_int8(void *out, const float *x, ptrdiff_t n) {
    const float scale = round_weights(out, x, n, WEIGHT_OFFSET);
    uint8_t *w = out;
    floats most = {0};
    for (ptrdiff_t first = 0; first < n; first += STRIP) {
        floats squares = {0};
        for (ptrdiff_t i = first; i < group_end(first, n); i += LANES)
            squares += load_weights(w + i) * load_weights(w + i);
        most = greater(most, half_sums(squares));
    }
    const float factor = levels_within(WEIGHT_NORM, most, WEIGHT_LEVELS) / WEIGHT_LEVELS;
    if (factor < 1) EACH_VECTOR(i, n) store_int8(w + i, load_weights(w + i) * factor, WEIGHT_OFFSET);
    return scale / factor;
}

PRIMITIVE float activations_to_int8(void *out, int32_t *starts, const float *x, ptrdiff_t n) {
    float factor = ACTIVATION_LEVELS / peak_of(x, n);
    floats most = {0};
    for (ptrdiff_t first = 0; first < n; first += GROUP_NUMBERS) {
        floats squares = {0};
        for (ptrdiff_t i = first; i < group_end(first, n); i += LANES)
            squares += (load(x + i) * factor) * (load(x + i) * factor);
        most = greater(most, half_sums(squares));
    }
    factor *= levels_within(ACTIVATION_NORM, most, ACTIVATION_LEVELS) / ACTIVATION_LEVELS;
    for (ptrdiff_t first = 0; first < n; first += GROUP_NUMBERS) {
        floats sum = {0};
        for (ptrdiff_t i = first; i < group_end(first, n); i += LANES)
            sum += store_int8((uint8_t *)out + i, load(x + i) * factor, 0);
        words start = (words)__builtin_convertvector(half_sums(sum) * -WEIGHT_OFFSET, ints);
        *starts++ = (int32_t)((start[0] & 0xffff) | start[2] << 16);
    }
    return 1 / factor;
}

#else /* one sum of 32 bits serves a whole row */

PRIMITIVE float weights_to_int8(void *out, const float *x, ptrdiff_t n) {
    return round_weights(out, x, n, WEIGHT_OFFSET);
}

PRIMITIVE float activations_to_int8(void *out, int32_t *starts, const float *x, ptrdiff_t n) {
    const float peak = peak_of(x, n), factor = ACTIVATION_LEVELS / peak;
    floats sum = {0}; /* whole numbers, exact up to 2^24 */
    EACH_VECTOR(i, n) sum += store_int8((uint8_t *)out + i, load(x + i) * factor, 0);
    *starts = -WEIGHT_OFFSET * (int32_t)lane_sum(sum);
    return peak / ACTIVATION_LEVELS;
}

#endif
