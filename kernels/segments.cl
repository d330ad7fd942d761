// Reduces segments of the middle axis of a dense [outer][count][inner] array, in an order that only the
// segments' bounds and $LANES decide. Segments may overlap.
//
// `reduce_blocks` first builds levels of partial results: an element of a level is the total of $BLOCK
// aligned elements of the level below. A long segment then reads only its ragged ends at each level, so no
// work-item has a long loop, however uneven the segments are. $LANES neighbouring work-items share a segment
// or a block, and read neighbouring elements. Each takes $COLUMNS elements of the inner axis.

typedef $VALUE value_t;
typedef $INDEX index_t;

static inline value_t combine(const value_t a, const value_t b) {
    return $COMBINED;
}

#define EACH_COLUMN for (int c = 0; c < ($COLUMNS > 1 ? columns : 1); c++)

#if $WIDTH > 1
// A CPU takes as long for a math function of one number as of a vector, so rows are combined in vectors.
static inline $VALUE$WIDTH combine_vectors(const $VALUE$WIDTH a, const $VALUE$WIDTH b) {
    return $COMBINED_VECTORS;
}

static inline value_t total_in_vectors(global const value_t *rows, const index_t count) {
    value_t parts[2 * $WIDTH] = {0};
    $VALUE$WIDTH totals = 0;
    for (index_t i = 0; i < count; i += $WIDTH) {
        for (int k = 0; k < $WIDTH; k++) parts[k] = i + k < count ? rows[i + k] : $IDENTITY;
        totals = i ? combine_vectors(totals, vload$WIDTH(0, parts)) : vload$WIDTH(0, parts);
    }
    for (int gap = $WIDTH / 2; gap > 0; gap /= 2) {
        vstore$WIDTH(totals, 0, parts);
        if (gap < count) totals = combine_vectors(totals, vload$WIDTH(0, parts + gap));
    }
    return totals.s0;
}
#endif

// Combines this lane's share of the rows from `start` to `end` into `total`.
static inline void visit(
        value_t *total, global const value_t *rows, const index_t start, const index_t end,
        const index_t inner, const int columns) {
#if $WIDTH > 1
    if (start < end) total[0] = combine(total[0], total_in_vectors(rows + start, end - start));
#elif $IN_TREES
    // A CPU's operations overlap only if they do not wait for each other.
    index_t i = start;
    for (; i + 8 <= end; i += 8) {
        value_t pairs[4];
        #pragma unroll
        for (int k = 0; k < 4; k++) pairs[k] = combine(rows[i + 2 * k], rows[i + 2 * k + 1]);
        total[0] = combine(total[0], combine(combine(pairs[0], pairs[1]), combine(pairs[2], pairs[3])));
    }
    for (; i < end; i++) total[0] = combine(total[0], rows[i]);
#else
    for (index_t i = start + get_local_id(0) % $LANES; i < end; i += $LANES) {
        EACH_COLUMN total[c] = combine(total[c], rows[i * inner + c]);
    }
#endif
}

// Gives the first lane the total of the first `active` lanes. The whole work-group must call it.
static inline value_t across_lanes(value_t total, local value_t *shared, const index_t active) {
    const int me = get_local_id(0), lane = me % $LANES;
    #pragma unroll
    for (int gap = $LANES / 2; gap > 0; gap /= 2) {
        if (lane >= gap && lane < 2 * gap) shared[me] = total;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < gap && lane + gap < active) total = combine(total, shared[me + gap]);
    }
    return total;
}

// What a work-item does: some columns of one of `count` results, in one slab of the outer axis.
typedef struct {
    index_t slab, result, column;
    int columns;
} task;

static inline task task_of(const index_t count, const index_t inner) {
    const index_t number = get_global_id(0) / $LANES, strips = (inner + $COLUMNS - 1) / $COLUMNS;
    task mine;
    mine.slab = number / strips / count;
    mine.result = number / strips - mine.slab * count;
    mine.column = number % strips * $COLUMNS;
    mine.columns = min((index_t)$COLUMNS, inner - mine.column);
    return mine;
}

// Writes a level at `target` in `levels`, from the `count` rows of each slab at `source` in `values`.
kernel void reduce_blocks(
        global const $VALUE *values, global $VALUE *levels, const $INDEX source, const $INDEX target,
        const $INDEX outer, const $INDEX count, const $INDEX width) {
    local value_t shared[$LOCAL];
    const index_t inner = $INNER, blocks = count / $BLOCK;
    const task mine = task_of(blocks, inner);
    const int lane = get_local_id(0) % $LANES, columns = mine.columns;
    const bool is_due = mine.slab < outer;
    value_t total[$COLUMNS] = {0};
    if (is_due) {
        global const value_t *rows =
            values + source + (mine.slab * count + mine.result * $BLOCK) * inner + mine.column;
        EACH_COLUMN total[c] = rows[lane * inner + c];
        visit(total, rows, $LANES, $BLOCK, inner, columns);
    }
#if $LANES > 1
    total[0] = across_lanes(total[0], shared, is_due ? $LANES : 0);
#endif
    if (is_due && lane == 0) {
        EACH_COLUMN levels[target + (mine.slab * blocks + mine.result) * inner + mine.column + c] = total[c];
    }
}

// Combines each of the [outer][segments][inner] `totals` with its segment.
kernel void reduce_segments(
        global $VALUE *totals, global const $VALUE *values,
        global const long *starts, global const long *ends, global const $VALUE *levels,
        const $INDEX outer, const $INDEX count, const $INDEX width, const $INDEX segments) {
    local value_t shared[$LOCAL];
    const index_t inner = $INNER;
    const task mine = task_of(segments, inner);
    const int lane = get_local_id(0) % $LANES, columns = mine.columns;
    index_t start = starts[mine.result], end = ends[mine.result];
    const index_t active = mine.slab < outer ? end - start : 0;
    const index_t at = active > 0 ? (mine.slab * segments + mine.result) * inner + mine.column : 0;
    value_t total[$COLUMNS] = {0};
    if (lane < active) {
        // Each lane starts from an element, so a lone element keeps its sign.
        global const value_t *rows = values + mine.slab * count * inner + mine.column;
        EACH_COLUMN {
            const value_t first = rows[(start + lane) * inner + c];
            total[c] = lane == 0 ? combine(totals[at + c], first) : first;
        }
        start += $LANES;
        for (index_t length = count, level = 0; end - start >= 2 * $BLOCK; level += outer * length * inner) {
            const index_t first_block = (start + $BLOCK - 1) / $BLOCK, end_block = end / $BLOCK;
            visit(total, rows, start, first_block * $BLOCK, inner, columns);
            visit(total, rows, end_block * $BLOCK, end, inner, columns);
            start = first_block;
            end = end_block;
            length /= $BLOCK;
            rows = levels + level + mine.slab * length * inner + mine.column;
        }
        visit(total, rows, start, end, inner, columns);
    }
#if $LANES > 1
    total[0] = across_lanes(total[0], shared, active);
#endif
    if (active > 0 && lane == 0) {
        EACH_COLUMN totals[at + c] = total[c];
    }
}
