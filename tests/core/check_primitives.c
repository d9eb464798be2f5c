/* Holds every table of primitives that the CPU can run against plain C in double precision.
 * It needs no Python, so it can run under emulation: see scripts/check-neon. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "primitives.h"

enum { ROWS = 15, N = 176, DEPTH = 48 };
static float x[ROWS][N], w[N][N], out[ROWS][N];
static int failures;

#define EACH(i, n) for (int i = 0; i < (n); i++)
#define NEAR(found, wanted, error) near(#found, found, wanted, error)

static void near(const char *what, double found, double wanted, double error) {
    if (!(fabs(found - wanted) <= error) && failures++ < 20)
        printf("  %s is %g, not %g\n", what, found, wanted);
}

/* Whole numbers that all formats but int16 hold exactly, since each row's peak makes its scale 1. */
static void fill(float (*rows)[N], int count, int peak) {
    EACH(i, count) {
        EACH(j, N) rows[i][j] = rand() % 51 - 25;
        rows[i][rand() % DEPTH] = peak;
    }
}

static void encode(const Primitives *p, int format, void *to, const float *row, float *scale,
                   int32_t *starts) {
    if (format == FLOAT32) memcpy(to, row, DEPTH * sizeof *row);
    if (format == BFLOAT16) p->to_bfloat16(to, row, DEPTH);
    if (format == INT16) *scale = p->to_int16(starts != NULL, to, row, DEPTH);
    if (format == INT8 && starts) *scale = p->activations_to_int8(to, starts, row, DEPTH);
    if (format == INT8 && !starts) *scale = p->weights_to_int8(to, row, DEPTH);
}

static void check_product(const Primitives *p, int format, int rows, int columns) {
    static uint32_t left[ROWS][DEPTH], right[N * DEPTH], packed[N * DEPTH], lines[N][DEPTH];
    static float x_scales[ROWS], w_scales[N], transposed[DEPTH][N];
    int32_t starts[ROWS][DEPTH / GROUP];
    const int depth = DEPTH >> shift_of(format);
    fill(x, ROWS, 127), fill(w, N, 127);
    encode(p, INT8, left[0], x[0], x_scales, starts[0]);
    if (*x_scales > 1) fill(x, ROWS, 63); /* activations of 7 bits */
    EACH(i, rows) encode(p, format, left[i], x[i], x_scales + i, starts[i]);
    EACH(j, columns) {
        encode(p, format, lines[j], w[j], w_scales + j, NULL);
        EACH(k, depth) right[(j / STRIP * depth + k) * STRIP + j % STRIP] = lines[j][k];
        EACH(k, DEPTH) transposed[k][j] = w[j][k];
    }
    p->transpose(packed, *lines, DEPTH, depth);
    NEAR(memcmp(packed, right, STRIP * depth * sizeof *right), 0, 0);
    Product product = {
        .left = {*left, DEPTH, 1, x_scales, *starts},
        .right = {right, depth * STRIP, STRIP, w_scales},
        .rows = rows, .columns = columns, .depth = depth, .fetchable = columns,
        .out = *out, .out_stride = N, .addend = w[0]};
    p->multiply[format](&product);
    EACH(i, rows) EACH(j, columns) {
        double wanted = w[0][j];
        EACH(k, DEPTH) wanted += x[i][k] * w[j][k];
        NEAR(out[i][j], wanted, format == INT16 ? 15 : 0);
    }
    if (format == INT8) return;
    p->column_scales(0, out[0], out[1], *transposed, N, DEPTH, columns);
    p->pack(format, (Operand){packed, depth * STRIP, STRIP, out[0]}, *transposed, N, DEPTH, columns);
    NEAR(memcmp(packed, right, columns * depth * sizeof *right), 0, 0);
}

static void check_elementwise(const Primitives *p) {
    EACH(i, ROWS) EACH(j, N) x[i][j] = (rand() % 8001 - 4000) / 1000.0f;
    const float *a = x[0], *b = x[1], *c = x[2];
    double most = -9, farthest = 0, exps = 0, above = 0;
    EACH(j, N) {
        most = fmax(most, a[j]), farthest = fmax(farthest, fabs(a[j]));
        exps += exp(0.5 * (a[j] - 3)), above += a[j] > 1 ? a[j] : 0;
        int next = j;
        while (next < N && a[next] <= 3.5f) next++;
        NEAR(p->first_above(a, j, N, 3.5f), next, 0);
    }
    NEAR(p->largest(a, N), most, 0);
    NEAR(p->largest_magnitude(a, N), farthest, 0);
    NEAR(p->sum_above(a, N, 1), above, 1e-3);
    NEAR(p->exp(out[0], a, N, 3, 0.5f), exps, 1e-3);
    EACH(i, 4) memcpy(out[1 + i], a, sizeof x[0]);
    p->tanh(out[1], N), p->sigmoid(out[2], N), p->add_scaled(out[3], b, 3, N);
    p->dropout(out[4], N, 7, 0.5f);
    p->scale(out[5], a, 3, N), p->times(out[6], a, b, N), p->blend(out[7], a, b, c, N);
    int dropped = 0;
    EACH(j, N) {
        NEAR(out[0][j], exp(0.5 * (a[j] - 3)), 1e-6);
        NEAR(out[1][j], tanh(a[j]), 4e-7);
        NEAR(out[2][j], 1 / (1 + exp(-a[j])), 4e-7);
        NEAR(out[3][j], a[j] + 3.0 * b[j], 1e-5);
        NEAR(out[4][j], out[4][j] ? 2 * a[j] : 0, 0);
        NEAR(out[5][j], 3.0 * a[j], 1e-5);
        NEAR(out[6][j], (double)a[j] * b[j], 1e-5);
        NEAR(out[7][j], (1.0 - c[j]) * a[j] + (double)c[j] * b[j], 1e-5);
        dropped += out[4][j] == 0;
    }
    NEAR(dropped, N / 2, 25);
}

static void check_attention(const Primitives *p, int exponentiated) {
    enum { KEYS = 7 };
    const float *v = x[1 + KEYS], *weights = x[2 + KEYS];
    EACH(i, 1 + KEYS) EACH(j, N) w[i][j] = exponentiated ? exp(2.0 * x[i][j]) : x[i][j];
    const TanhSums sums = {w[0], w[1], v, KEYS, N, N, exponentiated};
    memset(out, 0, sizeof out);
    p->tanh_scores(out[0], &sums), p->tanh_slopes(out[1], out[2], &sums, weights);
    p->dots(out[3], v, x[1], KEYS, N, N);
    EACH(k, KEYS) {
        double score = 0, dot = 0;
        EACH(j, N) score += v[j] * (tanh(x[0][j] + x[1 + k][j]) - 1), dot += v[j] * x[1 + k][j];
        NEAR(out[0][k], score, 1e-3);
        NEAR(out[3][k], dot, 1e-3);
    }
    EACH(j, N) {
        double d_one = 0, d_v = 0;
        EACH(k, KEYS) {
            double t = tanh(x[0][j] + x[1 + k][j]);
            d_one += v[j] * weights[k] * (1 - t * t), d_v += weights[k] * t;
        }
        NEAR(out[1][j], d_one, 1e-4);
        NEAR(out[2][j], d_v, 1e-4);
    }
}

static void check_slopes(const Primitives *p) {
    const float *z = x[0], *h = x[1], *d = x[2], *s = x[3];
    memcpy(out, x, sizeof x);
    EACH(i, 3) memcpy(out[4 + i], x[i], sizeof x[0]);
    p->blend_backward(out[0], out[1], out[2], s, N), p->gate_backward(out[4], out[5], d, s, N);
    p->tanh_backward(out[6], h, 0.5f, N);
    EACH(j, N) {
        NEAR(out[0][j], d[j] * (s[j] - h[j]) * z[j] * (1.0 - z[j]), 2e-4);
        NEAR(out[1][j], d[j] * (1.0 - z[j]) * (1.0 - h[j] * h[j]), 2e-4);
        NEAR(out[2][j], d[j] * z[j], 1e-5);
        NEAR(out[4][j], d[j] * s[j] * z[j] * (1.0 - z[j]), 2e-4);
        NEAR(out[5][j], h[j] + d[j] * z[j], 1e-5);
        NEAR(out[6][j], d[j] * (1 - h[j] * h[j] / 4.0), 1e-5);
    }
}

static void check_step(const Primitives *p, int is_adam) {
    const Step step = {.gain = 2, .rate = 0.1f, .kept = 0.9f, 0.8f, 0.7f, .epsilon = 0.01f};
    EACH(i, 4) EACH(j, N) out[i][j] = i < 2 ? x[i][j] : fabsf(x[i][j]);
    (is_adam ? p->adam : p->adadelta)(step, out[0], out[1], out[2], out[3], N);
    EACH(j, N) {
        double g = 2 * x[1][j], first = fabs(x[2][j]), square = 0.7 * fabs(x[3][j]) + 0.3 * g * g;
        double mean = 0.8 * first + 0.2 * g;
        double move = is_adam ? mean / (sqrt(square) + 0.01)
                              : g * sqrt((first + 0.01) / (square + 0.01));
        NEAR(out[0][j], 0.9 * x[0][j] - 0.1 * move, 1e-5);
        NEAR(out[1][j], 0, 0);
        NEAR(out[2][j], is_adam ? mean : 0.8 * first + 0.2 * move * move, 1e-5);
        NEAR(out[3][j], square, 1e-5);
    }
}

int main(void) {
    const Primitives *tables[MOST_TABLES];
    const int count = hran_supported_primitives(tables);
    EACH(t, count) {
        const int before = failures;
        EACH(format, FORMAT_COUNT) EACH(rows, ROWS) EACH(strips, N / STRIP)
            check_product(tables[t], format, rows + 1, (strips + 1) * STRIP);
        check_elementwise(tables[t]);
        EACH(exponentiated, 2) check_attention(tables[t], exponentiated);
        check_slopes(tables[t]);
        EACH(is_adam, 2) check_step(tables[t], is_adam);
        printf("  %s: %s\n", tables[t]->name, failures > before ? "FAILED" : "ok");
    }
    return failures > 0;
}
