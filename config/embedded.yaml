# profile:=embedded: one core of the paper's 1.2 GHz Core 2 Duo, simulated.
# Work takes (the host's measured clock / clock_ghz) x cycles_ratio times as long.
clock_ghz: 1.2
cycles_ratio: 2.0  # an older core does less in a cycle

# No vectors wider than 128 bits. ONNX Runtime, FFmpeg and zlib cannot be held to that.
narrow_vectors:
  C4_INSTRUCTION_SET: baseline
  OPENCV_CPU_DISABLE: AVX,FP16,AVX2,FMA3,AVX512F,AVX512-COMMON,AVX512-SKX
  OPENCV_IPP: sse42
  JSIMD_FORCESSE2: "1"
  OPENBLAS_CORETYPE: Nehalem
  NPY_DISABLE_CPU_FEATURES: >-
    X86_V3 X86_V4 AVX F16C FMA3 AVX2 AVX512F AVX512CD AVX512_SKX AVX512_CLX AVX512_CNL AVX512_ICL
    AVX512_SPR
  GLIBC_TUNABLES: glibc.cpu.hwcaps=-AVX,-AVX2,-FMA,-AVX512F,-AVX512VL,-AVX_Fast_Unaligned_Load
