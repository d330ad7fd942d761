// A product of matrices does not promise the bits of NumPy, so here the compiler may fuse.
#pragma OPENCL FP_CONTRACT ON
static inline $V multiply_add(const $V a, const $V b, const $V c) {
    return $MULTIPLY_ADD;
}
#pragma OPENCL FP_CONTRACT OFF

