// Cuts pairs of sorted rows into pieces that merge independently. Piece `me` belongs to `owners[me]`, and
// `starts[me]` entries of both matrices come before it. This finds how many of those are from each.
kernel void cut_rows(
        global const $INDEX *a_indptr, global const $INDEX *a_indices,
        global const $INDEX *b_indptr, global const $INDEX *b_indices,
        global const $INDEX *owners, global const $INDEX *starts,
        global $INDEX *a_cuts, global $INDEX *b_cuts, const $INDEX count) {
    const $INDEX me = get_global_id(0);
    if (me >= count) return;
    const $INDEX is_end = me == count - 1, row = owners[me - is_end], before = starts[me];
    const $INDEX a_start = a_indptr[row], b_end = b_indptr[row + 1];
    $INDEX low = max(a_start, before - b_end), high = min(a_indptr[row + 1], before - b_indptr[row]);
    while (low < high) {
        const $INDEX middle = low + (high - low) / 2;
        if (a_indices[middle] <= b_indices[before - middle - 1]) low = middle + 1;
        else high = middle;
    }
    // Two entries in one column must stay together.
    const $INDEX other = before - low;
    a_cuts[me] = low;
    b_cuts[me] = other + (low > a_start && other < b_end && a_indices[low - 1] == b_indices[other]);
}
