/* The product of any rows with a packed matrix, in each number format, and the conversions. */

enum {
    PER_STRIP = STRIP / LANES,         /* vectors across one strip */
    ACCUMULATORS = REGISTERS * 3 / 4,  /* the other registers hold operands */
    TALLEST = PER_STRIP * 6 <= ACCUMULATORS ? 6 : 3,
    WIDEST = 8 / PER_STRIP,            /* in strips */
};

#if defined(USE_BF16)
#define NATIVE_BFLOAT16 1
#else
#define NATIVE_BFLOAT16 0
#endif

/* Without instructions for it, each half of a bfloat16 word is widened in a pass of its own. */
INLINE int passes(int format) { return format == BFLOAT16 && !NATIVE_BFLOAT16 ? 2 : 1; }

INLINE floats widen(int format, int pass, floats x) {
    if (passes(format) == 1) return x;
    return (floats)(pass ? (words)x & 0xffff0000 : (words)x << 16);
}

INLINE floats accumulate(int format, floats sum, floats x, floats w) {
    if (format == INT16) return dot_int16(sum, x, w);
#if SHORT_SUMS
    if (format == INT8) return short_dot_int8(sum, x, w);
#else
    if (format == INT8) return (floats)dot_int8((ints)sum, (ints)x, (ints)w);
#endif
#if defined(USE_BF16)
    if (format == BFLOAT16) return _mm512_dpbf16_ps(sum, (__m512bh)x, (__m512bh)w);
#endif
    return sum + x * w;
}

/* One word of a tile's sums. Its shorter side waits in registers while the longer one goes by. */
INLINE void add_word(int format, int height, int width, floats sums[][WIDEST * PER_STRIP],
                     const uint32_t *x, ptrdiff_t x_stride, const uint32_t *w, ptrdiff_t w_stride) {
    UNROLLED for (int pass = 0; pass < passes(format); pass++) {
        floats inputs[TALLEST], weights[WIDEST * PER_STRIP];
        UNROLLED for (int n = 0; n < height * width; n++) {
            const int i = height < width ? n % height : n / width;
            const int j = height < width ? n / height : n % width;
            const uint32_t *at = w + j / PER_STRIP * w_stride + j % PER_STRIP * LANES;
            if (j == 0) inputs[i] = held(widen(format, pass, splat_word(x + i * x_stride)));
            if (i == 0) weights[j] = held(widen(format, pass, load(at)));
            sums[i][j] = accumulate(format, sums[i][j], inputs[i], weights[j]);
        }
    }
}

/* One tile of the output, held in registers while the sum runs.
 * Meanwhile it fetches `fetches` strips of weights, from `ahead`, into the L2 cache. */
INLINE void tile(int format, int height, int strips, const Product *p, ptrdiff_t row,
                 ptrdiff_t column, const uint32_t *ahead, int fetches) {
    const int width = strips * PER_STRIP;
    const Operand left = p->left, right = p->right;
    const uint32_t *x = left.words + row * left.stride;
    const uint32_t *w = right.words + column / STRIP * right.stride;
    const ptrdiff_t out_stride = p->out_stride, addend_stride = p->addend_stride;
    float *out = p->out + row * out_stride + column;
    const int grouped = format == INT8 && SHORT_SUMS;
    const ptrdiff_t groups = (left.stride + GROUP - 1) / GROUP;
    floats sums[TALLEST][WIDEST * PER_STRIP];
    volatile ints totals[TALLEST][WIDEST * PER_STRIP]; /* of the groups: no register is left */

    UNROLLED for (int i = 0; i < height; i++) {
        UNROLLED for (int j = 0; j < width * grouped; j++) totals[i][j] = (ints){0};
        UNROLLED for (int j = 0; j < strips; j++)
            __builtin_prefetch(out + i * out_stride + j * STRIP, 1);
    }
    ptrdiff_t remaining = p->depth, group = row * groups;
    do {
        ptrdiff_t steps = grouped && remaining > GROUP ? GROUP : remaining;
        remaining -= steps;
        UNROLLED for (int i = 0; i < height; i++) {
            floats start = {0};
            if (format == INT8) start = splat_word(left.starts + group + i * groups);
            UNROLLED for (int j = 0; j < width; j++) sums[i][j] = start;
        }
        for (int n = 0; n < fetches * grouped; n++) /* its steps have no time to spare */
            UNROLLED for (int k = 0; k < GROUP; k++)
                __builtin_prefetch(ahead + n * right.stride + k * STRIP, 0, 2);
        do {
            if (!grouped && fetches > 0) {
                __builtin_prefetch(ahead, 0, 2);
                if (fetches > 1) __builtin_prefetch(ahead + right.stride, 0, 2);
            }
            add_word(format, height, width, sums, x, left.stride, w, right.stride);
            x += left.step, w += right.step, ahead += right.step;
        } while (--steps);
        UNROLLED for (int i = 0; i < height * grouped; i++)
            UNROLLED for (int j = 0; j < width; j++) totals[i][j] += lengthened((ints)sums[i][j]);
        group++;
    } while (remaining);

    const float *addend = p->addend;
    UNROLLED for (int i = 0; i < height; i++) {
        UNROLLED for (int j = 0; j < width; j++) {
            floats y = grouped ? (floats)totals[i][j] : sums[i][j];
            if (format >= INT16) {
                y = __builtin_convertvector((ints)held(y), floats);
                floats scale = left.scales[row + i] * load(right.scales + column + j * LANES);
                y = held(y * scale); /* not fused with the addend in some shapes of tile only */
            }
            if (addend) y += load(addend + (row + i) * addend_stride + column + j * LANES);
            store(out + i * out_stride + j * LANES, y);
        }
    }
}

INLINE int fits(int height, int strips) {
    return height <= TALLEST && strips <= WIDEST && height * strips * PER_STRIP <= ACCUMULATORS;
}

/* The switch makes the tile's shape a constant, so that its loops unroll. */
#define TILE(HEIGHT, STRIPS)                                                                      \
    case HEIGHT * 16 + STRIPS:                                                                    \
        if (fits(HEIGHT, STRIPS)) tile(format, HEIGHT, STRIPS, p, row, column, ahead, fetches);   \
        break;
#define TILES(HEIGHT) TILE(HEIGHT, 1) TILE(HEIGHT, 2) TILE(HEIGHT, 4) TILE(HEIGHT, 8)

INLINE void multiply(int format, const Product *p) {
    const int tiles = (p->rows + TALLEST - 1) / TALLEST;
    if (tiles == 0 || p->depth == 0) return;
    const int lowest = p->rows / tiles, taller = p->rows % tiles; /* even heights: 7 is 4 + 3 */
    int strips = WIDEST;
    for (ptrdiff_t column = 0; column < p->columns; column += strips * STRIP) {
        while (!fits(lowest + (taller > 0), strips) || column + strips * STRIP > p->columns)
            strips /= 2;
        /* While one panel of strips is in use, its tiles share the fetching of the next. One or
         * two rows read the weights so fast that the processor follows them better by itself. */
        ptrdiff_t row = 0, next = column / STRIP + strips;
        ptrdiff_t unfetched = p->rows > 2 ? p->fetchable / STRIP - next : 0;
        if (unfetched > strips) unfetched = strips;
        const int each = strips > tiles ? 2 : 1;
        for (int t = 0; t < tiles; t++, next += each, unfetched -= each) {
            const int fetches = unfetched < each ? unfetched : each;
            const uint32_t *ahead = p->right.words + (fetches > 0 ? next : 0) * p->right.stride;
            const int height = lowest + (t < taller);
            switch (height * 16 + strips) { TILES(1) TILES(2) TILES(3) TILES(4) TILES(5) TILES(6) }
            row += height;
        }
    }
}

PRIMITIVE void multiply_float32(const Product *p) { multiply(FLOAT32, p); }
PRIMITIVE void multiply_bfloat16(const Product *p) { multiply(BFLOAT16, p); }
PRIMITIVE void multiply_int16(const Product *p) { multiply(INT16, p); }
PRIMITIVE void multiply_int8(const Product *p) { multiply(INT8, p); }

INLINE ptrdiff_t busy(int format) {
    enum { ROUNDS = 1000 };
    floats sums[ACCUMULATORS] = {{0}}, x = splat(1);
    for (int round = 0; round < ROUNDS * passes(format); round++) {
        UNROLLED for (int i = 0; i < ACCUMULATORS; i++) {
            __asm__ volatile("" : IN_A_REGISTER(x));
            sums[i] = accumulate(format, sums[i], x, x);
            __asm__ volatile("" : IN_A_REGISTER(sums[i]));
        }
    }
    return ROUNDS * ACCUMULATORS * LANES << shift_of(format);
}

PRIMITIVE ptrdiff_t peak(int format) {
    if (format == INT16) return busy(INT16);
    return format == FLOAT32 ? busy(FLOAT32) : format == BFLOAT16 ? busy(BFLOAT16) : busy(INT8);
}

/* The nearest bfloat16, ties to even, in the upper half of each word. */
INLINE words rounded(floats x) { return (words)x + 0x7fff + ((words)x >> 16 & 1); }

PRIMITIVE void to_bfloat16(void *out, const float *x, ptrdiff_t n) {
    EACH_VECTOR(i, n) {
        halves y = __builtin_convertvector(rounded(load(x + i)) >> 16, halves);
        memcpy((uint16_t *)out + i, &y, sizeof y);
    }
}

INLINE void pack_as(int format, Operand out, const float *x, ptrdiff_t stride, ptrdiff_t depth,
                    ptrdiff_t n) {
    const int shift = shift_of(format);
    for (ptrdiff_t k = 0; k < depth; k += 1 << shift) {
        const float *from = x + k * stride;
        uint32_t *to = out.words + (k >> shift) * out.step;
        EACH_VECTOR(j, n) {
            floats y = load(from + j);
            const floats next = shift && k + 1 < depth ? load(from + stride + j) : (floats){0};
            UNROLLED for (int i = 0; i < 1 << shift; i++)
                __builtin_prefetch(from + (ROWS_AHEAD + i) * stride + j);
            if (format == BFLOAT16) y = (floats)(rounded(y) >> 16 | (rounded(next) & 0xffff0000));
            if (format == INT16) {
                const floats factor = 1 / load(out.scales + j);
                y = (floats)((whole(y * factor) & 0xffff) | whole(next * factor) << 16);
            }
            store(to + (size_t)j / STRIP * out.stride + (size_t)j % STRIP, y);
        }
    }
}

PRIMITIVE void pack(int format, Operand out, const float *x, ptrdiff_t stride, ptrdiff_t depth,
                    ptrdiff_t n) {
    if (format == FLOAT32) pack_as(FLOAT32, out, x, stride, depth, n);
    if (format == BFLOAT16) pack_as(BFLOAT16, out, x, stride, depth, n);
    if (format == INT16) pack_as(INT16, out, x, stride, depth, n);
}

/* A square is transposed by interleaving its upper rows with its lower ones, log2(LANES) times. */
PRIMITIVE void transpose(uint32_t *out, const uint32_t *rows, ptrdiff_t stride, ptrdiff_t depth) {
    ptrdiff_t k = 0;
    for (; k + LANES <= depth; k += LANES) {
        EACH_VECTOR(j, STRIP) {
            floats square[LANES], mixed[LANES];
            UNROLLED for (int i = 0; i < LANES; i++) square[i] = load(rows + (j + i) * stride + k);
            UNROLLED for (int round = 0; round < __builtin_ctz(LANES); round++) {
                UNROLLED for (int i = 0; i < LANES; i++)
                    mixed[i] = interleave(square[i / 2], square[(i + LANES) / 2], i % 2);
                UNROLLED for (int i = 0; i < LANES; i++) square[i] = mixed[i];
            }
            UNROLLED for (int i = 0; i < LANES; i++) store(out + (k + i) * STRIP + j, square[i]);
        }
    }
    for (; k < depth; k++)
        for (int j = 0; j < STRIP; j++) out[k * STRIP + j] = rows[j * stride + k];
}
