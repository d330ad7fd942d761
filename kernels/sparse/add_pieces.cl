// Finishes the rows that were cut into pieces. $LANES work-items share one column of one of `long_rows`,
// whose pieces start at `firsts[row]`.
kernel void add_pieces(
        global const $INDEX *long_rows, global const $INDEX *firsts, global const $VALUE *partials,
        global $VALUE *y, const $INDEX count, const $INDEX width) {
    local value_t shared[$LOCAL];
    const int me = get_local_id(0), lane = me % $LANES;
    const index_t task = get_global_id(0) / $LANES, number = task / width, column = task - number * width;
    const index_t row = long_rows[min(number, count - 1)], end = number < count ? firsts[row + 1] : 0;
    value_t total = 0;
    for (index_t piece = firsts[row] + lane; piece < end; piece += $LANES) {
        total = plus(total, partials[piece * width + column]);
    }
    #pragma unroll
    for (int gap = $LANES / 2; gap > 0; gap /= 2) {
        if (lane >= gap && lane < 2 * gap) shared[me] = total;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < gap) total = plus(total, shared[me + gap]);
    }
    if (number < count && lane == 0) y[row * width + column] = total;
}
