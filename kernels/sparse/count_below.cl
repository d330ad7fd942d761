// For each integer i below `count`, how many of the `sorted` values are below i + `shift`, less `shift`.
// With 0 that turns sorted row numbers into `indptr`, and with 1 `indptr` into row numbers.
// A work-item takes $CHUNK integers, and each search but the first gallops on from the one before.
kernel void count_below(
        global const $INDEX *sorted, global $INDEX *counts,
        const $INDEX length, const $INDEX count, const $INDEX shift) {
    const $INDEX first = ($INDEX)get_global_id(0) * $CHUNK, last = min(first + $CHUNK, count);
    $INDEX low = 0;
    for ($INDEX i = first; i < last; i++) {
        $INDEX high = length;
        if (i > first) {
            high = low;
            for ($INDEX step = 1; high < length && sorted[high] < i + shift; step += step / 2 + 1) {
                low = high + 1;
                high += min(step, length - high);
            }
        }
        while (low < high) {
            const $INDEX middle = low + (high - low) / 2;
            if (sorted[middle] < i + shift) low = middle + 1;
            else high = middle;
        }
        counts[i] = low - shift;
    }
}
