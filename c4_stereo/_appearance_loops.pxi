# The kernel that computes appearance descriptors.

cdef enum:  # the features of one band, in the order of `c4_core.rows`
    BRIGHTNESS, RED_OVER_GREEN, BLUE_OVER_GREEN, TEXTURE, BAND_FEATURES

cdef enum:  # a band's running sums: one for each feature, and then its number of samples
    BAND_SAMPLES = BAND_FEATURES

SUMS_PER_BAND = BAND_SAMPLES + 1


def describe(
    const uint8_t[:, ::1] colours, const Py_ssize_t[::1] pixels, const float[::1] heights,
    const int32_t[::1] owners, const float[::1] log_table, float lowest_m, float band_height_m,
    int min_samples, double[:, :, ::1] sums, double[:, ::1] out,
):
    """Writes the features of each owner's bands, or NaN for a band that has too few samples.

    `colours` is the flattened image, BGR or grey. `sums` is working space, and comes as zeros.
    """
    cdef Py_ssize_t i, owner, band, feature, last_channel = colours.shape[1] - 1
    cdef float blue, green, red, brightness, level
    cdef double per_sample, variance
    cdef double *totals
    cdef double *features
    with nogil:
        for i in range(pixels.shape[0]):
            owner = owners[i]
            level = (heights[i] - lowest_m) / band_height_m
            if not (0 <= owner < sums.shape[0] and 0 <= level < sums.shape[1]):
                continue
            if not 0 <= pixels[i] < colours.shape[0]:
                continue
            blue = log_table[colours[pixels[i], 0]]
            green = log_table[colours[pixels[i], last_channel // 2]]
            red = log_table[colours[pixels[i], last_channel]]
            brightness = (blue + green + red) / 3
            totals = &sums[owner, <Py_ssize_t>level, 0]
            totals[BRIGHTNESS] += brightness
            totals[RED_OVER_GREEN] += red - green
            totals[BLUE_OVER_GREEN] += blue - green
            totals[TEXTURE] += brightness * brightness
            totals[BAND_SAMPLES] += 1
        for owner in range(sums.shape[0]):
            for band in range(sums.shape[1]):
                totals = &sums[owner, band, 0]
                features = &out[owner, BAND_FEATURES * band]
                per_sample = NAN
                if totals[BAND_SAMPLES] >= min_samples:
                    per_sample = 1 / totals[BAND_SAMPLES]
                for feature in range(TEXTURE):  # the features before it are plain means
                    features[feature] = totals[feature] * per_sample
                variance = totals[TEXTURE] - totals[BRIGHTNESS] * totals[BRIGHTNESS] * per_sample
                variance = fabs(variance) * per_sample
                features[TEXTURE] = sqrt(variance)
