// A GPU's blocks for components.cl: a work-group labels a tile of $ROWS rows in local memory.

#define CELLS ($ROWS * $COLUMNS)
#define EACH(number, count) for (int number = get_local_id(0); number < count; number += get_local_size(0))

static inline bool is_in_tile(const int row, const int column) {
    return row >= 0 && column >= 0 && column < $COLUMNS;
}

kernel void label_blocks(
        global const uchar *mask, global const int *steps, global int *near, global int *parents,
        const int height, const int width, const int neighbours) {
    local uchar is_set[CELLS];
    local uint words[CELLS / 32];
    local int links[CELLS];
    const int across = (width + $COLUMNS - 1) / $COLUMNS, tile = get_group_id(0);
    const int top = tile / across * $ROWS, left = tile % across * $COLUMNS;
    EACH(cell, CELLS) {
        const int row = top + cell / $COLUMNS, column = left + cell % $COLUMNS;
        is_set[cell] = row < height && column < width && mask[row * width + column];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH(word, CELLS / 32) {
        uint bits = 0;
        #pragma unroll
        for (int bit = 0; bit < 32; bit++) bits |= (uint)is_set[32 * word + bit] << bit;
        words[word] = bits;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    // A cell starts out under the first of its run within a word. A row that is shorter ends in background.
    EACH(cell, CELLS) {
        const uint gaps = ~words[cell / 32] & ((1u << (cell % 32)) - 1);
        links[cell] = $ALONG_ROWS ? cell / 32 * 32 + 32 - (int)clz(gaps) : cell;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH(cell, CELLS) {
        if (!is_set[cell]) continue;
        const int row = cell / $COLUMNS, column = cell % $COLUMNS;
        const bool follows = $ALONG_ROWS && column > 0 && is_set[cell - 1];
        if (follows && cell % 32 == 0) UNITE(links, cell, cell - 1)
        for (int k = 0; k < neighbours; k++) {
            const int right = steps[3 * k + 1], other_row = row + steps[3 * k], other_column = column + right;
            if (!is_in_tile(other_row, other_column)) continue;
            const int other = other_row * $COLUMNS + other_column;
            const bool is_spared = steps[3 * k + 2] ? is_set[cell + right] || is_set[other - right]
                                                    : follows && other_column > 0 && is_set[other - 1];
            if (is_set[other] && !is_spared) UNITE(links, cell, other)
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH(cell, CELLS) {
        const int row = top + cell / $COLUMNS, column = left + cell % $COLUMNS;
        if (row >= height || column >= width) continue;
        const int at = row * width + column;
        int found = -1;
        if (is_set[cell]) {
            int root = cell;
            while (links[root] != root) root = links[root];
            found = (top + root / $COLUMNS) * width + left + root % $COLUMNS;
            if (root == cell) parents[at] = at;
        }
        near[at] = found;
    }
}

kernel void join_blocks(
        global const uchar *mask, global const int *steps, global const int *near, global int *parents,
        const int height, const int width, const int neighbours) {
    const int at = get_global_id(0);
    if (at >= height * width || !mask[at]) return;
    const int row = at / width % $ROWS, column = at % width % $COLUMNS;
    if ($ALONG_ROWS && column == 0 && at > 0 && mask[at - 1]) UNITE(parents, near[at], near[at - 1])
    for (int k = 0; k < neighbours; k++) {
        const int down = steps[3 * k], right = steps[3 * k + 1], other = at + down * width + right;
        if (is_in_tile(row + down, column + right) || other < 0) continue;
        if (mask[other] && !is_implied(mask, at, other, steps + 3 * k)) UNITE(parents, near[at], near[other])
    }
}
