// How much of each reflector of a block is taken from a vector y, given the `products` V^H y and the `overlaps`
// V^H V. That is what applying them in turn would take, forwards for the adjoint of their product, and else
// backwards. A work-item has one of a matrix's `count` vectors. `taus` are [matrix][rank], from `start` on.

#define TURN(step) (is_forward ? (step) : width - 1 - (step))

kernel void block_weights(
        global const number *products, global const number *overlaps, global const number *taus,
        global number *weights, const long batch, const long count, const int width, const int rank,
        const int start, const int is_forward) {
    const long matrix = get_global_id(0) / count;
    if (matrix >= batch) return;
    products += get_global_id(0) * width;
    weights += get_global_id(0) * width;
    overlaps += matrix * width * width;
    // A GPU shifts what is left down at each step, since fixed indices keep it in registers.
    number left[$WIDEST];
#if $SHIFTS
    #pragma unroll
    for (int k = 0; k < $WIDEST; k++) left[k] = products[TURN(min(k, width - 1))];
#else
    for (int k = 0; k < width; k++) left[k] = products[k];
#endif
    for (int step = 0; step < width; step++) {
        const int j = TURN(step);
        const number tau = taus[matrix * rank + start + j];
        const number weight = times(left[$SHIFTS ? 0 : j], is_forward ? CONJUGATE(tau) : tau);
        weights[j] = weight;
#if $SHIFTS
        global const number *own = overlaps + j * width + j;
        const int direction = is_forward ? 1 : -1;
        #pragma unroll
        for (int k = 1; k < $WIDEST; k++) {
            const number overlap = own[direction * min(k, width - 1 - step)];
            left[k - 1] = left[k] - times(weight, CONJUGATE(overlap));
        }
#else
        for (int k = 0; k < width; k++) left[k] -= times(weight, CONJUGATE(overlaps[j * width + k]));
#endif
    }
}
