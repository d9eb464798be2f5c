from libc.stdint cimport int32_t, uint32_t

from .rows cimport Index


cdef extern from "vector/primitives.h" nogil:
    enum:
        STRIP
        GROUP
        FLOAT32
        BFLOAT16
        INT16
        INT8
        FORMAT_COUNT
        MOST_TABLES

    ctypedef struct Operand:
        uint32_t* words
        Index stride
        Index step
        float* scales
        int32_t* starts

    ctypedef struct Product:
        Operand left
        Operand right
        Index rows
        Index columns
        Index depth
        Index fetchable
        float* out
        const float* addend
        Index out_stride
        Index addend_stride

    ctypedef struct TanhSums:
        const float* one
        const float* many
        const float* v
        Index count
        Index stride
        Index n
        bint exponentiated

    ctypedef struct Step:
        float gain
        float rate
        float kept
        float first_decay
        float second_decay
        float epsilon

    ctypedef void (*Move)(Step, float*, float*, float*, float*, Index) noexcept nogil
    ctypedef void (*Multiply)(const Product*) noexcept nogil

    ctypedef struct Primitives:
        const char* name
        int lanes
        bint native_bfloat16
        int weight_offset
        Multiply multiply[FORMAT_COUNT]
        Index peak(int) nogil
        void pack(int, Operand, const float*, Index, Index, Index) nogil
        void transpose(uint32_t*, const uint32_t*, Index, Index) nogil
        void to_bfloat16(void*, const float*, Index) nogil
        float to_int16(bint, void*, const float*, Index) nogil
        void column_scales(bint, float*, float*, const float*, Index, Index, Index) nogil
        float to_int8(void*, const float*, Index) nogil
        float weights_to_int8(void*, const float*, Index) nogil
        float activations_to_int8(void*, int32_t*, const float*, Index) nogil
        float largest(const float*, Index) nogil
        float largest_magnitude(const float*, Index) nogil
        Index first_above(const float*, Index, Index, float) nogil
        float sum_above(const float*, Index, float) nogil
        void dots(float*, const float*, const float*, Index, Index, Index) nogil
        void scale(float*, const float*, float, Index) nogil
        void add_scaled(float*, const float*, float, Index) nogil
        void times(float*, const float*, const float*, Index) nogil
        void blend(float*, const float*, const float*, const float*, Index) nogil
        void dropout(float*, Index, uint32_t, float) nogil
        float exp(float*, const float*, Index, float, float) nogil
        void sigmoid(float*, Index) nogil
        void tanh(float*, Index) nogil
        void tanh_backward(float*, const float*, float, Index) nogil
        void blend_backward(float*, float*, float*, const float*, Index) nogil
        void gate_backward(float*, float*, const float*, const float*, Index) nogil
        void tanh_scores(float*, const TanhSums*) nogil
        void tanh_slopes(float*, float*, const TanhSums*, const float*) nogil
        Move adam
        Move adadelta

    int shift_of(int)
    int hran_supported_primitives(const Primitives**)


cdef Primitives simd
