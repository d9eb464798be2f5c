/* The backward passes of the gates, and the steps of the optimizers. */

PRIMITIVE void tanh_backward(float *d, const float *y, float gain, ptrdiff_t n) {
    EACH_VECTOR(i, n) {
        floats tanh = gain * load(y + i);
        store(d + i, load(d + i) * (1.0f - tanh * tanh));
    }
}

PRIMITIVE void blend_backward(float *z, float *h, float *d, const float *s, ptrdiff_t n) {
    EACH_VECTOR(i, n) {
        floats update = load(z + i), candidate = load(h + i);
        floats d_s = load(d + i) * update, d_h = load(d + i) - d_s;
        store(h + i, d_h * (1.0f - candidate * candidate));
        store(z + i, d_h * update * (load(s + i) - candidate));
        store(d + i, d_s);
    }
}

PRIMITIVE void gate_backward(float *r, float *d_s, const float *d, const float *s, ptrdiff_t n) {
    EACH_VECTOR(i, n) {
        floats gate = load(r + i), passed = load(d + i) * gate;
        store(d_s + i, load(d_s + i) + passed);
        store(r + i, (passed - passed * gate) * load(s + i));
    }
}

/* Move a running mean towards x, and return it. */
INLINE floats follow(float *mean, floats x, float decay) {
    x += decay * (load(mean) - x);
    store(mean, x);
    return x;
}

INLINE void descend(int is_adam, Step step, float *w, float *gradient, float *first, float *second,
                    ptrdiff_t n) {
    EACH_VECTOR(i, n) {
        floats g = step.gain * load(gradient + i), move;
        floats square = follow(second + i, g * g, step.second_decay);
        if (is_adam) {
            move = follow(first + i, g, step.first_decay) / (root(square) + step.epsilon);
        } else {
            move = g * root((load(first + i) + step.epsilon) / (square + step.epsilon));
            follow(first + i, move * move, step.first_decay);
        }
        store(w + i, step.kept * load(w + i) - step.rate * move);
        store(gradient + i, (floats){0});
    }
}

PRIMITIVE void adam(Step step, float *w, float *gradient, float *mean, float *square, ptrdiff_t n) {
    descend(1, step, w, gradient, mean, square, n);
}

PRIMITIVE void adadelta(Step step, float *w, float *gradient, float *moved, float *square,
                        ptrdiff_t n) {
    descend(0, step, w, gradient, moved, square, n);
}
