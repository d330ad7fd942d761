// The stable order that sorts each of a CSR matrix's short rows: an entry goes after those that precede it.
kernel void order_rows(
        global const $INDEX *indptr, global const $INDEX *indices, global const $INDEX *rows,
        global $INDEX *order, const $INDEX count) {
    const $INDEX me = get_global_id(0);
    if (me >= count) return;
    const $INDEX column = indices[me], start = indptr[rows[me]], end = indptr[rows[me] + 1];
    $INDEX rank = start;
    for ($INDEX k = start; k < end; k++) rank += indices[k] < column + (k < me);
    order[rank] = me;
}
