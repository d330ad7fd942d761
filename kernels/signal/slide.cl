// `tap` times a vector that sticks out of its slab. The outside gives 0, even for an infinite tap.
static inline vector_t ragged_product(
        const value_t tap, global const value_t *slab, const index_t at, const index_t size) {
    value_t parts[$WIDTH];
    for (int w = 0; w < $WIDTH; w++) parts[w] = at + w >= 0 && at + w < size ? tap * slab[at + w] : 0;
    return LOAD(parts);
}

// y[q] is the sum of taps[k] * x[q + shift - k * inner], for k from `first_tap` to `end_tap`; later taps add to y.
// A GPU unrolls every loop over the results, to keep them in registers. A CPU would only take longer to compile.
// Here a slab is flat, of `size` elements in x and `count` in y, so vectors serve any axis. $LANES neighbouring
// work-items share a strip of results. Floats lose few digits, since blocks of $BLOCK taps are summed apart.
kernel void slide(
        global const $VALUE *x, global const $VALUE *taps, global $VALUE *y, const $INDEX outer,
        const $INDEX size, const $INDEX count, const $INDEX inner, const $INDEX shift, const $INDEX first_tap,
        const $INDEX end_tap) {
    const int gap = $LANES * $WIDTH;
    const index_t strip = get_global_id(0) / $LANES, strips = (count + gap * $ITEMS - 1) / (gap * $ITEMS);
    const index_t slab = strip / strips;
    if (slab >= outer) return;
    const index_t start = (strip - slab * strips) * gap * $ITEMS, end = start + gap * $ITEMS;
    const index_t first = start + (int)(get_global_id(0) % $LANES) * $WIDTH;
    x += slab * size;
    y += slab * count;
    // The taps for which some of the strip reads inside the slab, and those for which all of it does.
    index_t low = first_tap, high = end_tap, inside_low = low, inside_high = high;
    if (start + shift < (high - 1) * inner || end + shift - low * inner > size) {
        low = max(low, (start + shift - size) / inner);
        high = min(high, (end + shift) / inner + 1);
        inside_low = (end + shift - size + inner - 1) / inner;
        inside_high = (start + shift) / inner + 1;
    }
    vector_t totals[$ITEMS] = {0};
    for (index_t k = low; k < high;) {
        const bool is_inside = k >= inside_low && k < inside_high;
        const index_t limit = is_inside ? inside_high : k < inside_low ? inside_low : high;
        const index_t stop = min(min(limit, high), k + $BLOCK);
        for (; !is_inside && k < stop; k++) {
            const value_t tap = taps[k];
            #pragma unroll $UNROLLED
            for (int i = 0; i < $ITEMS; i++) {
                const index_t at = first + shift - k * inner + i * gap;
                if (at >= 0 && at + $WIDTH <= size) totals[i] += tap * LOAD(x + at);
                else if (at > -$WIDTH && at < size) totals[i] += ragged_product(tap, x, at, size);
            }
        }
        vector_t sums[$ITEMS] = {0};
#if $TAPS > 1
        // Taps that are `apart` need the same elements for neighbouring results, so those are loaded once.
        for (const int apart = gap / (int)inner; k + $TAPS * apart <= stop; k += ($TAPS - 1) * apart) {
            for (const index_t last = k + apart; k < last; k++) {
                global const value_t *from = x + (first + shift - k * inner);
                value_t own[$TAPS];
                #pragma unroll
                for (int t = 0; t < $TAPS; t++) own[t] = taps[k + t * apart];
                #pragma unroll
                for (int j = 1 - $TAPS; j < $ITEMS; j++) {
                    const vector_t elements = LOAD(from + j * gap);
                    #pragma unroll
                    for (int t = 0; t < $TAPS; t++) {
                        if (j + t >= 0 && j + t < $ITEMS) sums[j + t] += own[t] * elements;
                    }
                }
            }
        }
#endif
        for (; k < stop; k++) {
            global const value_t *from = x + (first + shift - k * inner);
            const value_t tap = taps[k];
            #pragma unroll
            for (int i = 0; i < $ITEMS; i++) sums[i] += tap * LOAD(from + i * gap);
        }
        #pragma unroll
        for (int i = 0; i < $ITEMS; i++) totals[i] += sums[i];
    }
    #pragma unroll $UNROLLED
    for (int i = 0; i < $ITEMS; i++) {
        const index_t at = first + i * gap;
        if (at + $WIDTH <= count) {
            STORE(first_tap ? totals[i] + LOAD(y + at) : totals[i], y + at);
        } else {
            value_t parts[$WIDTH];
            STORE(totals[i], parts);
            for (int w = 0; at + w < count; w++) y[at + w] = first_tap ? parts[w] + y[at + w] : parts[w];
        }
    }
}
