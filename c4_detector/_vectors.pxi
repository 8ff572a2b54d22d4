# The SIMD types and operations of the two headers, which say what each one does.
# A type is declared as `int` or `float` only so that Cython allows arithmetic on it.

cdef extern from "_lanes.h" nogil:
    bint cpu_has_avx2()

    ctypedef int lanes
    enum: LANES
    lanes lanes_at(const int16_t *)
    void lanes_store(int16_t *, lanes)
    lanes lanes_times(lanes, int)
    lanes lanes_up(lanes)
    lanes lanes_down_3(lanes)

    ctypedef float floats
    enum: FLOATS
    floats floats_at(const float *)
    void floats_store(float *, floats)

cdef extern from "_products.h" nogil:
    ctypedef int shorts
    shorts shorts_at(const void *)
    shorts shorts_from(const void *, const void *)
    shorts broadcast_pair(const int16_t *)

    ctypedef int ints
    ints pair_products(shorts, shorts)
    ints pair_sums(ints, ints)
    void force_evaluation(ints *)

    floats floats_of(float)
    floats floats_from(ints)
    floats floats_sqrt(floats)
    floats floats_interleave(floats)
    floats floats_clamp(floats, floats, floats)
    floats floats_scaled(floats, floats, float, floats)

    ctypedef int accumulator
    accumulator accumulator_zero
    accumulator accumulator_add(accumulator, shorts, shorts)
    floats accumulator_floats(accumulator)

cdef enum:
    BGR = 3  # channels of a colour pixel
    MAX_FLOATS = 8  # `FLOATS` in the widest build: buffers are padded to a multiple of this
