// A stable counting sort of entries by their rows, for a CPU. Each work-item takes one chunk of the entries,
// and has one line of the [chunks][rows] `table`.

kernel void count_rows(
        global const $INDEX *row, global $INDEX *table,
        const $INDEX rows, const $INDEX count, const $INDEX chunk) {
    const long me = get_global_id(0), end = min((me + 1) * chunk, (long)count);
    global $INDEX *mine = table + me * rows;
    for (long r = 0; r < rows; r++) mine[r] = 0;
    for (long k = me * chunk; k < end; k++) mine[row[k]]++;
}

// Here `table` starts as where each chunk's first entry of each row goes.
kernel void move_entries(
        global const $INDEX *row, global $INDEX *table,
        global const $INDEX *column, global const $VALUE *values,
        global $INDEX *indices, global $VALUE *moved,
        const $INDEX rows, const $INDEX count, const $INDEX chunk) {
    const long me = get_global_id(0), end = min((me + 1) * chunk, (long)count);
    global $INDEX *mine = table + me * rows;
    for (long k = me * chunk; k < end; k++) {
        const $INDEX target = mine[row[k]]++;
        indices[target] = column[k];
        moved[target] = values[k];
    }
}
