/* Reductions, arithmetic, and exp with the functions made from it. */

/* Adding this to a float rounds it to a whole number, which lands in the low bits. */
#define ROUNDER 12582912.0f
#define LOG2_E 1.44269504089f

PRIMITIVE float largest(const float *x, ptrdiff_t n) {
    floats best = splat(-INFINITY);
    EACH_VECTOR(i, n) best = greater(best, load(x + i));
    return lane_max(best);
}

PRIMITIVE float largest_magnitude(const float *x, ptrdiff_t n) {
    floats best = {0};
    EACH_VECTOR(i, n) best = greater(best, magnitude(load(x + i)));
    return lane_max(best);
}

PRIMITIVE ptrdiff_t first_above(const float *x, ptrdiff_t start, ptrdiff_t n, float floor) {
    unsigned wanted = ~0u << start % LANES;
    for (ptrdiff_t i = start - start % LANES; i < n; i += LANES, wanted = ~0u) {
        unsigned found = above(load(x + i), splat(floor)) & wanted;
        if (found) return i + __builtin_ctz(found);
    }
    return n;
}

PRIMITIVE float sum_above(const float *x, ptrdiff_t n, float floor) {
    floats sum = {0};
    EACH_VECTOR(i, n) sum += (floats)((ints)load(x + i) & (load(x + i) > floor));
    return lane_sum(sum);
}

PRIMITIVE void dots(float *out, const float *x, const float *many, ptrdiff_t count,
                    ptrdiff_t stride, ptrdiff_t n) {
    ptrdiff_t j = 0;
    for (; j + 4 <= count; j += 4) {
        floats sums[4] = {{0}};
        EACH_VECTOR(i, n) {
            UNROLLED for (int k = 0; k < 4; k++)
                sums[k] += load(x + i) * load(many + (j + k) * stride + i);
        }
        UNROLLED for (int k = 0; k < 4; k++) out[j + k] = lane_sum(sums[k]);
    }
    for (; j < count; j++) {
        floats sum = {0};
        EACH_VECTOR(i, n) sum += load(x + i) * load(many + j * stride + i);
        out[j] = lane_sum(sum);
    }
}

PRIMITIVE void scale(float *out, const float *x, float factor, ptrdiff_t n) {
    EACH_VECTOR(i, n) store(out + i, factor * load(x + i));
}

PRIMITIVE void add_scaled(float *out, const float *x, float factor, ptrdiff_t n) {
    EACH_VECTOR(i, n) store(out + i, load(out + i) + factor * load(x + i));
}

PRIMITIVE void times(float *out, const float *x, const float *y, ptrdiff_t n) {
    EACH_VECTOR(i, n) store(out + i, load(x + i) * load(y + i));
}

PRIMITIVE void blend(float *out, const float *x, const float *y, const float *share, ptrdiff_t n) {
    EACH_VECTOR(i, n) store(out + i, load(x + i) + load(share + i) * (load(y + i) - load(x + i)));
}

PRIMITIVE void dropout(float *x, ptrdiff_t n, uint32_t key, float rate) {
    const int32_t threshold = (int32_t)(rate * 0x1p24f);
    const float gain = 1 / (1 - rate);
    words counter;
    for (int lane = 0; lane < LANES; lane++) counter[lane] = key + lane;
    EACH_VECTOR(i, n) {
        words hash = (counter ^ counter >> 16) * 0x85ebca6b; /* MurmurHash3's finaliser */
        hash = (hash ^ hash >> 13) * 0xc2b2ae35;
        store(x + i, (floats)((ints)(load(x + i) * gain) & ((ints)(hash >> 8) >= threshold)));
        counter += LANES;
    }
}

/* 2^x, with a relative error under 3e-7. It is exactly 0 below -127, and stops rising at 127. */
INLINE floats exp2_of(floats x) {
    x = lesser(splat(127), greater(splat(-127), x));
    floats shifted = x + (ROUNDER + 127), f = x - (shifted - (ROUNDER + 127));
    floats series = 1.32647272e-3f * f + 9.67151299e-3f;
    series = ((series * f + 5.55073358e-2f) * f + 2.40222424e-1f) * f + 6.93147004e-1f;
    return (series * f + 1.0f) * (floats)((words)shifted << 23);
}

/* 1 / (1 + exp(factor * x)) */
INLINE floats falling(floats x, float factor) {
    return reciprocal(1.0f + exp2_of(x * (factor * LOG2_E)));
}

PRIMITIVE float exp_sum(float *out, const float *x, ptrdiff_t n, float shift, float factor) {
    floats sum = {0};
    EACH_VECTOR(i, n) {
        floats y = exp2_of((load(x + i) - shift) * (factor * LOG2_E));
        if (out) store(out + i, y);
        sum += y;
    }
    return lane_sum(sum);
}

PRIMITIVE void sigmoid_in_place(float *x, ptrdiff_t n) {
    EACH_VECTOR(i, n) store(x + i, falling(load(x + i), -1));
}

PRIMITIVE void tanh_in_place(float *x, ptrdiff_t n) {
    EACH_VECTOR(i, n) {
        floats y = load(x + i);
        ints zero = y == 0; /* padding must stay exactly 0, whatever the reciprocal's rounding */
        store(x + i, (floats)((ints)(1.0f - 2.0f * falling(y, 2)) & ~zero));
    }
}

/* (1 - tanh(x + y)) / 2 */
INLINE floats tanh_gap(int exponentiated, floats x, floats y) {
    return exponentiated ? reciprocal(1.0f + x * y) : falling(x + y, 2);
}

PRIMITIVE void tanh_scores(float *out, const TanhSums *sums) {
    const TanhSums s = *sums;
    for (ptrdiff_t j = 0; j < s.count; j++) {
        const float *other = s.many + j * s.stride;
        floats sum = {0};
        EACH_VECTOR(i, s.n)
            sum += load(s.v + i) * tanh_gap(s.exponentiated, load(s.one + i), load(other + i));
        out[j] = -2 * lane_sum(sum);
    }
}

PRIMITIVE void tanh_slopes(float *d_one, float *d_v, const TanhSums *sums, const float *w) {
    const TanhSums s = *sums;
    float total = 0;
    for (ptrdiff_t j = 0; j < s.count; j++) total += w[j];
    EACH_VECTOR(i, s.n) {
        floats one = load(s.one + i), gaps = {0}, slopes = {0};
        for (ptrdiff_t j = 0; j < s.count; j++) {
            floats gap = tanh_gap(s.exponentiated, one, load(s.many + j * s.stride + i));
            floats weighted = w[j] * gap;
            gaps += weighted;
            slopes += weighted * (1.0f - gap);
        }
        store(d_one + i, load(d_one + i) + 4.0f * load(s.v + i) * slopes);
        if (d_v) store(d_v + i, load(d_v + i) + (total - 2.0f * gaps));
    }
}
