// Numbers the components that components.cl found, and drops what ends each row of `near` beyond `length`.
// `counts` is the running total of the bits in `words`. A work-item takes $PIECE elements of a row.

static inline int label_of(
        global const int *near, global const uint *words, global const int *counts, const int own) {
    const int root = max(near[max(own, 0)], 0);
    return (counts[root / 32] - (int)popcount(words[root / 32] >> (root & 31)) + 1) & -(own >= 0);
}

kernel void number_components(
        global const int *near, global const uint *words, global const int *counts, global int *labels,
        const int height, const int width, const int length) {
    const int number = get_global_id(0), across = (length - 1) / $PIECE + 1;
    const int row = number / across, first = (number - row * across) * $PIECE, end = min(first + $PIECE, length);
    if (row >= height) return;
    global const int *from = near + row * width;
    global int *to = labels + row * length;
    for (int at = first; at < end;) {
#if $HAS_VECTORS && $PIECE > 8
        if (at + 8 <= end && all(vload8(0, from + at) == from[at])) {
            vstore8((int8)label_of(near, words, counts, from[at]), 0, to + at);
            at += 8;
            continue;
        }
#endif
        for (const int stop = min(at + 8, end); at < stop; at++) to[at] = label_of(near, words, counts, from[at]);
    }
}
