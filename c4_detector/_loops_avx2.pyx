# The same source as `_loops.pyx`, which setup.py compiles a second time for AVX2 and FMA.

include "_loops.pyx"
