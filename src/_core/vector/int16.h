/* Rounds to int16 operands, which CPUs without bfloat16 multiply up to twice as fast as float32.
 *
 * A sum has 32 bits. By Hölder it fits if the right side's peak times the left side's sum of
 * magnitudes does. So the right side keeps to 12 bits, and the left takes what that leaves: all 16
 * for a row with a few large numbers, such as a softmax's gradient.
 */

#define RIGHT_LEVELS 2047.0f
#define LEFT_LEVELS 32767.0f
#define LEFT_TOTAL 1e6f /* 2^31 / RIGHT_LEVELS, less what rounding adds to 98,000 numbers */

/* Adding the left side's two bounds keeps both, and lets a NaN through to the product. */
INLINE floats int16_scale(int left, floats peak, floats total) {
    return 1e-34f + (left ? peak / LEFT_LEVELS + total / LEFT_TOTAL : peak / RIGHT_LEVELS);
}

/* round(x), in the lower half of each word. */
INLINE words whole(floats x) { return (words)(x + ROUNDER); }

PRIMITIVE float to_int16(int left, void *out, const float *x, ptrdiff_t n) {
    floats peaks = {0}, totals = {0};
    EACH_VECTOR(i, n) {
        const floats size = magnitude(load(x + i));
        peaks = greater(peaks, size), totals += size;
    }
    const floats scale = int16_scale(left, splat(lane_max(peaks)), splat(lane_sum(totals)));
    const floats factor = 1 / scale;
    EACH_VECTOR(i, n) {
        halves y = __builtin_convertvector(whole(load(x + i) * factor), halves);
        memcpy((int16_t *)out + i, &y, sizeof y);
    }
    return scale[0];
}

/* `totals` is scratch. Rows are read whole, since a column's numbers lie far apart. */
PRIMITIVE void column_scales(int left, float *scales, float *totals, const float *x,
                             ptrdiff_t stride, ptrdiff_t depth, ptrdiff_t n) {
    EACH_VECTOR(j, n) store(scales + j, (floats){0}), store(totals + j, (floats){0});
    for (ptrdiff_t k = 0; k < depth; k++, x += stride) {
        EACH_VECTOR(j, n) {
            const floats size = magnitude(load(x + j));
            __builtin_prefetch(x + ROWS_AHEAD * stride + j);
            store(scales + j, greater(load(scales + j), size));
            if (left) store(totals + j, load(totals + j) + size);
        }
    }
    EACH_VECTOR(j, n) store(scales + j, int16_scale(left, load(scales + j), load(totals + j)));
}
