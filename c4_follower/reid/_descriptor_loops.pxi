# The kernel that compares appearance descriptors. `c4_core.rows` gives their layout.

cdef enum:
    BAND_FEATURES = 4
    MIN_SHARED_BANDS = 2  # a variance needs two


def descriptor_distances(
    const float[:, :] first, const float[:, :] second,
    const float[::1] shift_weights, const float[::1] band_weights, float height_weight,
    float[:, ::1] out,
):
    """Writes the squared distance of each pair, and leaves `out` alone where there is none.

    Over the bands that both have, each feature's differences have a mean, which is weighed by
    `shift_weights`, and a variance, which is weighed by `band_weights`.
    """
    cdef Py_ssize_t i, j, band, feature, start, shared, height_column = first.shape[1] - 1
    cdef float difference, shift_squares, total
    cdef float[BAND_FEATURES] sums, squares
    with nogil:
        for i in range(first.shape[0]):
            for j in range(second.shape[0]):
                shared = 0
                for feature in range(BAND_FEATURES):
                    sums[feature] = squares[feature] = 0
                for band in range(height_column // BAND_FEATURES):
                    start = BAND_FEATURES * band
                    if isfinite(first[i, start] - second[j, start]):
                        shared += 1
                        for feature in range(BAND_FEATURES):
                            difference = first[i, start + feature] - second[j, start + feature]
                            sums[feature] += difference
                            squares[feature] += difference * difference
                if shared < MIN_SHARED_BANDS:
                    continue
                total = 0
                for feature in range(BAND_FEATURES):
                    # The part of the sum of squares that the mean accounts for.
                    shift_squares = sums[feature] * sums[feature] / shared
                    total += shift_weights[feature] * shift_squares / shared
                    total += (
                        band_weights[feature] * (squares[feature] - shift_squares) / (shared - 1)
                    )
                difference = first[i, height_column] - second[j, height_column]
                if isfinite(difference):
                    total += height_weight * difference * difference
                if isfinite(total):
                    out[i, j] = total
