// For each value, how many elements of a sorted table are below it; with $BELOW as <=, are not above it.
// Both are read as their bits, of the unsigned type $KEY. Unless it $HAS_KEYS, the table is of the values' type.

#define IS_BELOW(at, key) (($HAS_KEYS ? table[at] : key_of(table[at])) $BELOW (key))

static inline $INDEX place_of(global const $KEY *table, const $INDEX length, const order_key key) {
    $INDEX low = 0;
    for ($INDEX left = length; left > 1; left -= left / 2) low += IS_BELOW(low + left / 2, key) ? left / 2 : 0;
    return low + IS_BELOW(low, key);
}

#if !$IN_BLOCKS
kernel void search(
        global const $KEY *table, global const $KEY *values, global long *found,
        const $INDEX length, const $INDEX count) {
    const $INDEX me = get_global_id(0);
    if (me < count) found[me] = place_of(table, length, key_of(values[me]));
}
#else
#define BLOCK 256

// A CPU takes each step for a whole block, so that the loads overlap. It looks only between the places of
// the block's extremes, which are close if the values come in order.
kernel void search_in_blocks(
        global const $KEY *table, global const $KEY *values, global long *found,
        const $INDEX length, const $INDEX count, const $INDEX chunk) {
    const long end = min((long)count, ((long)get_global_id(0) + 1) * chunk);
    for (long first = get_global_id(0) * chunk; first < end; first += BLOCK) {
        const int size = min((long)BLOCK, end - first);
        order_key keys[BLOCK], least = (order_key)-1, most = 0;
        for (int i = 0; i < size; i++) {
            const order_key key = keys[i] = key_of(values[first + i]);
            least = key < least ? key : least;
            most = key > most ? key : most;
        }
        const $INDEX start = min(place_of(table, length, least), length - 1);
        u$INDEX low[BLOCK];
        for (int i = 0; i < size; i++) low[i] = start;
        for ($INDEX left = place_of(table, length, most) - start; left > 1; left -= left / 2) {
            const size_t gap = left / 2;
            #pragma unroll 4
            for (int i = 0; i < size; i++) low[i] += gap & -(size_t)IS_BELOW(low[i] + gap, keys[i]);
        }
        for (int i = 0; i < size; i++) found[first + i] = low[i] + IS_BELOW(low[i], keys[i]);
    }
}
#endif
