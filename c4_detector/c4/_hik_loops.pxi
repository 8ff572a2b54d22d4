# The SVM with the histogram intersection kernel (HIK): its look-up, and its solver.


def table_sums(const uint16_t[:, ::1] counts, const int16_t[:, ::1] table, int32_t[::1] out):
    """Write the sum of `table[count, bin]` over each descriptor."""
    cdef Py_ssize_t i, bin_index
    cdef int32_t total
    cdef uint16_t max_count = table.shape[0] - 1
    cdef int32_t indices[BINS]
    cdef const int16_t *values = &table[0, 0]
    cdef const uint16_t *row
    with nogil:
        for i in range(counts.shape[0]):
            row = &counts[i, 0]
            for bin_index in range(BINS):
                indices[bin_index] = min(row[bin_index], max_count) * BINS + <int32_t>bin_index
            total = 0
            for bin_index in range(BINS):
                total += values[indices[bin_index]]
            out[i] = total


def hik_epoch(
    const uint16_t[:, ::1] counts, const double[::1] labels, double cost,
    const Py_ssize_t[::1] order, double[::1] alphas, float[:, ::1] steps, double[::1] bias,
    double bias_weight,
):
    """Run one epoch of dual coordinate descent, visiting the samples in `order`.

    It updates the dual variables `alphas`, the bias, and `steps[bin, k]`, which is the weight that
    a count earns by exceeding k.
    """
    cdef Py_ssize_t n, i, bin_index, k, max_count = steps.shape[1]
    cdef double score, norm, alpha, change
    with nogil:
        for n in range(order.shape[0]):
            i = order[n]
            score, norm = bias[0], bias_weight
            for bin_index in range(counts.shape[1]):
                for k in range(min(counts[i, bin_index], max_count)):
                    score += steps[bin_index, k]
                norm += min(counts[i, bin_index], max_count)
            alpha = min(max(alphas[i] + (1 - labels[i] * score) / norm, 0), cost)
            change = (alpha - alphas[i]) * labels[i]
            if change == 0:
                continue
            alphas[i] = alpha
            bias[0] += change * bias_weight
            for bin_index in range(counts.shape[1]):
                for k in range(min(counts[i, bin_index], max_count)):
                    steps[bin_index, k] += <float>change
