// Finite impulse responses along the middle axis of a dense [outer][length][inner] array, which is taken to
// have zeros beyond its ends. A work-item makes $ITEMS results that use the same taps, and loads each tap once.

typedef $VALUE value_t;
typedef $VECTOR vector_t;
typedef $INDEX index_t;

#if $WIDTH > 1
#define LOAD(from) vload$WIDTH(0, from)
#define STORE(value, to) vstore$WIDTH(value, 0, to)
#else
#define LOAD(from) (*(from))
#define STORE(value, to) (*(to) = (value))
#endif

// `tap` times a vector that sticks out of its slab. The outside gives 0, even for an infinite tap.
static inline vector_t ragged_product(
        const value_t tap, global const value_t *slab, const index_t at, const index_t size) {
    value_t parts[$WIDTH];
    for (int w = 0; w < $WIDTH; w++) parts[w] = at + w >= 0 && at + w < size ? tap * slab[at + w] : 0;
    return LOAD(parts);
}

// y[q] is the sum of taps[k] * x[q + shift - k * inner]. Here a slab is flat, of `size` elements in x and
// `count` in y, so vectors serve any axis. $LANES neighbouring work-items share a strip of results.
kernel void slide(
        global const $VALUE *x, global const $VALUE *taps, global $VALUE *y, const $INDEX outer,
        const $INDEX size, const $INDEX count, const $INDEX inner, const $INDEX shift, const $INDEX width) {
    const int gap = $LANES * $WIDTH;
    const index_t strip = get_global_id(0) / $LANES, strips = (count + gap * $ITEMS - 1) / (gap * $ITEMS);
    const index_t slab = strip / strips;
    if (slab >= outer) return;
    const index_t first = (strip - slab * strips) * gap * $ITEMS + (int)(get_global_id(0) % $LANES) * $WIDTH;
    const index_t end = first + ($ITEMS - 1) * gap + $WIDTH;
    x += slab * size;
    y += slab * count;
    vector_t totals[$ITEMS];
    #pragma unroll
    for (int i = 0; i < $ITEMS; i++) totals[i] = 0;
    if (first + shift >= (width - 1) * inner && end + shift <= size) {
        global const value_t *from = x + first + shift;
        for (index_t k = 0; k < width; k++) {
            const value_t tap = taps[k];
            #pragma unroll
            for (int i = 0; i < $ITEMS; i++) totals[i] += tap * LOAD(from - k * inner + i * gap);
        }
    } else {
        const index_t most = min(width, (end + shift) / inner + 1);
        for (index_t k = max((index_t)0, (first + shift - size) / inner); k < most; k++) {
            const value_t tap = taps[k];
            #pragma unroll
            for (int i = 0; i < $ITEMS; i++) {
                const index_t at = first + shift - k * inner + i * gap;
                if (at >= 0 && at + $WIDTH <= size) totals[i] += tap * LOAD(x + at);
                else if (at > -$WIDTH && at < size) totals[i] += ragged_product(tap, x, at, size);
            }
        }
    }
    #pragma unroll
    for (int i = 0; i < $ITEMS; i++) {
        const index_t at = first + i * gap;
        if (at + $WIDTH <= count) {
            STORE(totals[i], y + at);
        } else {
            value_t parts[$WIDTH];
            STORE(totals[i], parts);
            for (int w = 0; at + w < count; w++) y[at + w] = parts[w];
        }
    }
}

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
