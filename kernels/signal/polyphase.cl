// y[m] is element m * down + shift of the convolution with x, once that has up - 1 zeros after each element.
// `taps` has `width` taps for each of the `up` phases, the one for the earliest element first.
// A work-item's results are `period` apart, which is a multiple of `up`, so they have one phase.
kernel void polyphase(
        global const $VALUE *x, global const $VALUE *taps, global $VALUE *y, const $INDEX outer,
        const $INDEX length, const $INDEX count, const $INDEX inner, const $INDEX up, const $INDEX down,
        const $INDEX shift, const $INDEX width, const $INDEX period) {
    const index_t me = get_global_id(0), rest = me / inner, block = rest / period;
    const index_t blocks = (count + period * $ITEMS - 1) / (period * $ITEMS), slab = block / blocks;
    const index_t first = (block - slab * blocks) * period * $ITEMS + rest - block * period;
    if (slab >= outer || first >= count) return;
    const $TIME time = ($TIME)first * down + shift;
    const index_t phase = time % up, start = time / up - (width - 1), gap = period / up * down;
    // A CPU loads vectors of one phase's taps. On a GPU, neighbours load one tap of several phases.
    const index_t tap_stride = $WIDTH > 1 ? 1 : up;
    taps += $WIDTH > 1 ? phase * width : phase;
    x += slab * length * inner + me - rest * inner;
    y += slab * count * inner + me - rest * inner;
    if (start < 0 || start + ($ITEMS - 1) * gap + width > length || first + ($ITEMS - 1) * period >= count) {
        for (int i = 0; i < $ITEMS && first + i * period < count; i++) {
            const index_t from = start + i * gap;
            value_t total = 0;
            for (index_t k = max((index_t)0, -from); k < min(width, length - from); k++) {
                total += taps[k * tap_stride] * x[(from + k) * inner];
            }
            y[(first + i * period) * inner] = total;
        }
        return;
    }
    x += start * inner;
    value_t totals[$ITEMS] = {0};
    index_t k = 0;
#if $WIDTH > 1
    vector_t sums[$ITEMS] = {0};
    for (; k + $WIDTH <= width; k += $WIDTH) {
        const vector_t tap = LOAD(taps + k);
        #pragma unroll
        for (int i = 0; i < $ITEMS; i++) sums[i] += tap * LOAD(x + i * gap + k);
    }
    #pragma unroll
    for (int i = 0; i < $ITEMS; i++) {
        const ${VALUE}4 four = sums[i].lo + sums[i].hi;
        totals[i] = (four.x + four.z) + (four.y + four.w);
    }
#endif
    for (; k < width; k++) {
        const value_t tap = taps[k * tap_stride];
        #pragma unroll
        for (int i = 0; i < $ITEMS; i++) totals[i] += tap * x[(i * gap + k) * inner];
    }
    #pragma unroll
    for (int i = 0; i < $ITEMS; i++) y[(first + i * period) * inner] = totals[i];
}
