/* Compiles every primitive for the including file's instruction set, as the table TABLE. */
#include "lanes.h"

#include "elementwise.h"
#include "int16.h"
#include "int8.h"
#include "product.h"
#include "slopes.h"

const Primitives TABLE = {
    .name = NAME,
    .lanes = LANES,
    .native_bfloat16 = NATIVE_BFLOAT16,
    .weight_offset = WEIGHT_OFFSET,
    .multiply = {multiply_float32, multiply_bfloat16, multiply_int16, multiply_int8},
    .peak = peak,
    .pack = pack,
    .transpose = transpose,
    .to_bfloat16 = to_bfloat16,
    .to_int16 = to_int16,
    .column_scales = column_scales,
    .to_int8 = to_int8,
    .weights_to_int8 = weights_to_int8,
    .activations_to_int8 = activations_to_int8,
    .largest = largest,
    .largest_magnitude = largest_magnitude,
    .first_above = first_above,
    .sum_above = sum_above,
    .dots = dots,
    .scale = scale,
    .add_scaled = add_scaled,
    .times = times,
    .blend = blend,
    .dropout = dropout,
    .exp = exp_sum,
    .sigmoid = sigmoid_in_place,
    .tanh = tanh_in_place,
    .tanh_backward = tanh_backward,
    .blend_backward = blend_backward,
    .gate_backward = gate_backward,
    .tanh_scores = tanh_scores,
    .tanh_slopes = tanh_slopes,
    .adam = adam,
    .adadelta = adadelta,
};
