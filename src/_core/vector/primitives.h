/* The table of vector primitives. Each instruction set fills one in from the same source.
 *
 * Unless a comment says otherwise, every length `n` is a multiple of STRIP.
 */
#ifndef HRAN_PRIMITIVES_H
#define HRAN_PRIMITIVES_H

#include <stddef.h>
#include <stdint.h>

enum { STRIP = 16 };
enum { GROUP = 8 };       /* words of int8 that AVX2 adds up in 16 bits: see int8.h */
enum { ROWS_AHEAD = 12 }; /* that packing fetches: too short to be seen as a stream */

enum { FLOAT32, BFLOAT16, INT16, INT8, FORMAT_COUNT };

/* A word is 32 bits, so `count` numbers of a format take `count >> shift_of(format)` words. */
static inline int shift_of(int format) { return format == FLOAT32 ? 0 : format == INT8 ? 2 : 1; }

/* One side of a product, as words that run along the summed dimension.
 *
 * On the left, word k of row i is at  words[i * stride + k * step].
 * On the right, word k of column j is at  words[j / STRIP * stride + k * step + j % STRIP].
 */
typedef struct {
    uint32_t *words;
    ptrdiff_t stride, step;
    float *scales;   /* integers: one for each row on the left, or for each column on the right */
    int32_t *starts; /* int8, on the left: what each GROUP of each row's sums start from */
} Operand;

/* out = left x right + addend. The addend may be NULL, `out` itself, or a bias with stride 0. */
typedef struct {
    Operand left, right;
    ptrdiff_t rows, columns, depth; /* any number of rows; depth is in words */
    ptrdiff_t fetchable;            /* columns that may be prefetched: these, or more to come */
    float *out;
    const float *addend;
    ptrdiff_t out_stride, addend_stride;
} Product;

/* tanh(one + many[j]) for j < count, under the attention's vector v.
 *
 * If `exponentiated`, both hold exp(2x) in place of x, and a tanh costs one reciprocal.
 */
typedef struct {
    const float *one, *many, *v;
    ptrdiff_t count, stride, n;
    int exponentiated;
} TanhSums;

/* One step of an optimizer, on weights `w` and their two moments. It clears the gradient. */
typedef struct {
    float gain; /* of the gradient: the mean over tokens, and the clipping */
    float rate;
    float kept; /* the share of a weight that survives weight decay */
    float first_decay, second_decay, epsilon;
} Step;
typedef void (*Move)(Step step, float *w, float *gradient, float *first, float *second, ptrdiff_t n);

typedef struct {
    const char *name;
    int lanes;
    int native_bfloat16;
    int weight_offset; /* added to int8 weights, where the instruction wants them unsigned */

    void (*multiply[FORMAT_COUNT])(const Product *product);
    /* Run the product's instruction on registers alone. Returns the multiply-adds done. */
    ptrdiff_t (*peak)(int format);
    /* Lay x [depth, n] out as a right operand, in any format but int8. Any depth.
     * For int16 it divides by the operand's scales, which `column_scales` makes. */
    void (*pack)(int format, Operand out, const float *x, ptrdiff_t stride, ptrdiff_t depth,
                 ptrdiff_t n);
    /* Make one strip of a right operand from STRIP rows of `depth` words. Any depth. */
    void (*transpose)(uint32_t *out, const uint32_t *rows, ptrdiff_t stride, ptrdiff_t depth);
    void (*to_bfloat16)(void *out, const float *x, ptrdiff_t n);
    /* `left` is the side of a product that the numbers will be on. The first returns the scale. */
    float (*to_int16)(int left, void *out, const float *x, ptrdiff_t n);
    void (*column_scales)(int left, float *scales, float *scratch, const float *x, ptrdiff_t stride,
                          ptrdiff_t depth, ptrdiff_t n);
    /* These three return the scale. The first is the same on every CPU; the others are operands. */
    float (*to_int8)(void *out, const float *x, ptrdiff_t n);
    float (*weights_to_int8)(void *out, const float *x, ptrdiff_t n);
    float (*activations_to_int8)(void *out, int32_t *starts, const float *x, ptrdiff_t n);

    float (*largest)(const float *x, ptrdiff_t n);
    float (*largest_magnitude)(const float *x, ptrdiff_t n);
    /* The first index from `start` (any number) with x above `floor`, or else n. */
    ptrdiff_t (*first_above)(const float *x, ptrdiff_t start, ptrdiff_t n, float floor);
    float (*sum_above)(const float *x, ptrdiff_t n, float floor);
    /* out[j] = x . many[j], for any count. */
    void (*dots)(float *out, const float *x, const float *many, ptrdiff_t count, ptrdiff_t stride,
                 ptrdiff_t n);

    void (*scale)(float *out, const float *x, float factor, ptrdiff_t n);
    void (*add_scaled)(float *out, const float *x, float factor, ptrdiff_t n);
    void (*times)(float *out, const float *x, const float *y, ptrdiff_t n);
    /* out = (1 - share) * x + share * y */
    void (*blend)(float *out, const float *x, const float *y, const float *share, ptrdiff_t n);
    /* Zero x[i] if the hash of key + i falls under `rate`; else divide it by 1 - rate. */
    void (*dropout)(float *x, ptrdiff_t n, uint32_t key, float rate);

    /* Returns the sum of exp(factor * (x - shift)), and stores the terms unless out is NULL. */
    float (*exp)(float *out, const float *x, ptrdiff_t n, float shift, float factor);
    void (*sigmoid)(float *x, ptrdiff_t n);
    void (*tanh)(float *x, ptrdiff_t n);
    /* d *= 1 - (gain * y)^2 */
    void (*tanh_backward)(float *d, const float *y, float gain, ptrdiff_t n);
    /* For (1 - z) h + z s, whose gradient is d: z and h become the gradients of what their sigmoid
     * and tanh were given, and d becomes that of s. */
    void (*blend_backward)(float *z, float *h, float *d, const float *s, ptrdiff_t n);
    /* For s * r, whose gradient is d: r becomes the gradient of what its sigmoid was given, and
     * that of s is added to d_s. */
    void (*gate_backward)(float *r, float *d_s, const float *d, const float *s, ptrdiff_t n);
    /* out[j] = v . (tanh_j - 1). The constant does not matter to a softmax. */
    void (*tanh_scores)(float *out, const TanhSums *sums);
    /* d_one += v * sum_j w[j] (1 - tanh_j^2), and d_v += sum_j w[j] tanh_j unless it is NULL. */
    void (*tanh_slopes)(float *d_one, float *d_v, const TanhSums *sums, const float *w);

    Move adam, adadelta;
} Primitives;

/* Fills `found` with the tables that this CPU can run, fastest first, and returns how many. */
enum { MOST_TABLES = 8 };
int hran_supported_primitives(const Primitives **found);

#endif
