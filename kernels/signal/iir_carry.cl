// One round of the scan over the last states of a recursive filter's chunks. To each state it adds what is left
// of the $RADIX - 1 states that lie multiples of `distance` chunks before it, through powers of the transition matrix.
//
// Those products cancel heavily if the filter is ill-conditioned, and the filter would amplify their errors a
// second time. So every number is the sum of a high and a low part, which doubles the precision.

#pragma OPENCL FP_CONTRACT OFF

// States are [lane][2][order], and `powers` is [$RADIX - 1][2][order][order], with the matrices transposed.
kernel void carry(
        global const $REAL *states, global $REAL *sums, global const $REAL *table, const int offset,
        const $INDEX lanes, const $INDEX chunks, const $INDEX inner, const $INDEX distance, const int order) {
    const $INDEX me = get_global_id(0), lane = me / order, chunk = lane / inner % chunks;
    if (lane >= lanes) return;
    const int row = me - lane * order;
    $REAL high = states[2 * lane * order + row], low = states[(2 * lane + 1) * order + row];
    for (int back = 1; back < $RADIX && back * distance <= chunk; back++) {
        global const $REAL *state = states + 2 * (lane - back * distance * inner) * order;
        global const $REAL *powers = table + offset + 2 * (back - 1) * order * order + row;
        for (int k = 0; k < order; k++) {
            const $REAL a = powers[k * order], b = state[k], product = a * b;
            const $REAL sum = high + product, share = sum - high;
            low += (high - (sum - share)) + (product - share);
            low += fma(a, state[order + k], fma(powers[(order + k) * order], b, fma(a, b, -product)));
            high = sum;
        }
    }
    const $REAL sum = high + low, share = sum - high;
    sums[2 * lane * order + row] = sum;
    sums[(2 * lane + 1) * order + row] = (high - (sum - share)) + (low - share);
}
