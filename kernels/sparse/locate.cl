// Which entry of a CSR matrix with sorted rows is at each of `count` coordinates, or -1 if none is.
kernel void locate(
        global const $INDEX *indptr, global const $INDEX *indices,
        global const $INDEX *rows, global const $INDEX *columns, global $INDEX *found, const $INDEX count) {
    const $INDEX me = get_global_id(0);
    if (me >= count) return;
    const $INDEX column = columns[me], end = indptr[rows[me] + 1];
    $INDEX low = indptr[rows[me]], high = end;
    while (low < high) {
        const $INDEX middle = low + (high - low) / 2;
        if (indices[middle] < column) low = middle + 1;
        else high = middle;
    }
    found[me] = low < end && indices[low] == column ? low : -1;
}
