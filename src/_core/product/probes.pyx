"""Python-callable twins of single kernels, for tests and benchmarks. Sizes are padded ones."""

from ..runtime.arena cimport Arena, copy_matrix
from ..runtime.team cimport Sweep, Team
from ..vector.rows cimport Index, Rows, nothing, row
from ..vector.simd cimport TanhSums, simd
from .gemm cimport Weight, add_gradient, linear
from .parameters cimport Parameters


cdef class Repeated(Sweep):
    """`repeat` runs the kernel on every thread, without returning to Python in between."""

    cdef Arena arena
    cdef Index repeats

    def __init__(self, Index threads, Index widest=0):
        self.arena = Arena()
        self.enlist(self.arena, threads, widest)

    def repeat(self, Index repeats):
        self.repeats = repeats
        self.run(False)

    cdef void forward(self, Team* team) noexcept nogil:
        cdef Index _
        for _ in range(self.repeats):
            self.once(team)

    cdef void once(self, Team* team) noexcept nogil:
        pass


cdef class Linear(Repeated):
    """y = x W^T for the weight `name`, or else the gradient of W from `d_y`."""

    cdef Parameters parameters
    cdef Weight weight
    cdef Rows x, y, d_y

    def __init__(self, Parameters parameters, str name, x, Index threads, d_y=None):
        Repeated.__init__(self, threads, parameters.widest)
        self.parameters, self.weight = parameters, parameters.weight(name)
        self.x = self.arena.stack([x])
        self.y = self.arena.matrix(self.x.count, self.weight.forward.width)
        self.d_y = nothing() if d_y is None else self.arena.stack([d_y])

    cdef void once(self, Team* team) noexcept nogil:
        if self.d_y.data == NULL:
            linear(team, self.y, self.x, self.weight.forward, nothing())
        else:
            add_gradient(team, self.weight, nothing(), self.d_y, self.x)

    def result(self):
        return copy_matrix(self.y)


cdef class Peak(Repeated):
    """The product's instruction alone, on registers. Each repeat is `multiply_adds` a thread."""

    cdef int format
    cdef readonly Index multiply_adds

    def __init__(self, int format, Index threads):
        Repeated.__init__(self, threads)
        self.format, self.multiply_adds = format, simd.peak(format)

    cdef void once(self, Team* team) noexcept nogil:
        simd.peak(self.format)


cdef class Elementwise(Repeated):
    """Each thread applies one of FUNCTIONS to its own copy of the matrix x."""

    cdef int function
    cdef Rows x, copies

    def __init__(self, str function, x, Index threads):
        Repeated.__init__(self, threads)
        self.function, self.x = FUNCTIONS.index(function), self.arena.stack([x])
        self.copies = self.arena.stack([x.reshape(1, -1)] * threads)

    cdef void once(self, Team* team) noexcept nogil:
        cdef float* y = row(self.copies, team.rank)
        cdef Index n = self.copies.width
        cdef TanhSums sums
        if self.function == 0:
            simd.exp(y, self.x.data, n, 0, 1)
        elif self.function == 1:
            simd.sigmoid(y, n)
        elif self.function == 2:
            simd.tanh(y, n)
        elif self.function == 3:
            sums.one, sums.v, sums.many, sums.exponentiated = y, y, y, True
            sums.count, sums.stride, sums.n = self.x.count, self.x.stride, self.x.width
            simd.tanh_scores(team.spare, &sums)
        else:
            simd.dots(team.spare, y, y, 4, n // 4, n // 4)

    def result(self):
        return copy_matrix(self.copies)[0].reshape(self.x.count, self.x.width)


FUNCTIONS = ("exp", "sigmoid", "tanh", "attention scores", "read")
