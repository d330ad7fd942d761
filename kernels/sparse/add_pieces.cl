// Finishes the `count` rows that were cut into pieces, which start at `firsts[row]`. The first `shared_count` of
// `long_rows` have many: there $LANES work-items share a column, in the first `shared_groups` work-groups.
// Each column of the other rows has one work-item.
kernel void add_pieces(
        global const $INDEX *long_rows, global const $INDEX *firsts, global const $VALUE *partials,
        global $VALUE *y, const $INDEX count, const $INDEX shared_count, const $INDEX shared_groups,
        const $INDEX width) {
    local value_t shared[$LOCAL];
    const bool is_shared = get_group_id(0) < shared_groups;
    const int me = get_local_id(0), lanes = is_shared ? $LANES : 1, lane = is_shared ? me % $LANES : 0;
    const index_t task = is_shared ? get_global_id(0) / $LANES
                                   : get_global_id(0) - (size_t)shared_groups * $LOCAL + shared_count * width;
    const index_t number = task / width, column = task - number * width;
    const bool exists = number < (is_shared ? shared_count : count);
    const index_t row = long_rows[min(number, count - 1)], end = exists ? firsts[row + 1] : 0;
    value_t total = 0;
    for (index_t piece = firsts[row] + lane; piece < end; piece += lanes) {
        total = plus(total, partials[piece * width + column]);
    }
    #pragma unroll
    for (int gap = $LANES / 2; gap > 0; gap /= 2) {
        if (lane >= gap && lane < 2 * gap) shared[me] = total;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (is_shared && lane < gap) total = plus(total, shared[me + gap]);
    }
    if (exists && lane == 0) y[row * width + column] = total;
}
