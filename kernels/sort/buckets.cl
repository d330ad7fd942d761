// A CPU's stable sort of long rows of unsigned keys. Each work-item is a group of its own. If it $CARRIES
// indices, each key's first index in its row moves with it.
//
// A row is first split into buckets of about equal size, which fit a core's cache: `plan_buckets` looks at a
// sample, `count_buckets` and `fill_buckets` take a chunk each, and `sort_buckets` some buckets each.
// `sort_rows` is for rows that need no splitting.

typedef $KEY sort_key;
typedef $INDEX index_t;

#define MOST_BUCKETS 256
#define MOST_CELLS 16384
#define WIDEST_DIGIT 11
#define SHORT_RUN 24
// How many more bits are sorted by than it takes to number the keys. Few keys then tie.
#define SPARE_BITS 7

// The hardware follows only a few streams by itself.
#define FETCH_NEXT_LINE(address) FETCH((global const uchar *)(address) + 64)

typedef struct {
    global sort_key *keys;
    global index_t *indices;
} array;

static inline array from(const array whole, const index_t start) {
    const array part = {whole.keys + start, whole.indices + ($CARRIES ? start : 0)};
    return part;
}

static inline int bit_length(const ulong n) {
    return 64 - (int)clz(n);
}

static inline void insertion_sort(const array run, const index_t count) {
    for (index_t i = 1; i < count; i++) {
        const sort_key key = run.keys[i];
        const index_t index = $CARRIES ? run.indices[i] : 0;
        index_t at = i;
        for (; at > 0 && run.keys[at - 1] > key; at--) {
            run.keys[at] = run.keys[at - 1];
            if ($CARRIES) run.indices[at] = run.indices[at - 1];
        }
        run.keys[at] = key;
        if ($CARRIES) run.indices[at] = index;
    }
}

// The bits of a key, from `shift` on, once `low` is taken off it.
typedef struct {
    sort_key low;
    int shift;
} prefix;

static inline sort_key prefix_of(const sort_key key, const prefix by) {
    return (sort_key)(key - by.low) >> by.shift;
}

static inline void move_by_digit(
        const array source, const array target, const index_t count, index_t *next, const prefix by,
        const int mask) {
    index_t before = 0;
    for (int digit = 0; digit <= mask; digit++) {
        const index_t found = next[digit];
        next[digit] = before;
        before += found;
    }
#define MOVE(n) \
    sort_key key[n]; \
    index_t at[n], index[n]; \
    EACH(n) key[k] = source.keys[i + k]; \
    EACH(n) at[k] = next[prefix_of(key[k], by) & mask]++; \
    EACH(n) index[k] = $CARRIES ? source.indices[i + k] : 0; \
    EACH(n) target.keys[at[k]] = key[k]; \
    EACH(n * $CARRIES) target.indices[at[k]] = index[k];
    IN_BATCHES(0, count, MOVE)
}

// Sorts a run by the highest bits in which its keys differ, with one or two digits, and tells which those were.
static inline prefix sort_by_prefix(const array run, const array spare, const index_t count) {
    sort_key low = run.keys[0], high = low;
    for (index_t i = 0; i < count; i++) {
        low = run.keys[i] < low ? run.keys[i] : low;
        high = run.keys[i] > high ? run.keys[i] : high;
    }
    const int bits = bit_length(high - low), needed = bit_length(count - 1), widest = min(needed, WIDEST_DIGIT);
    const int taken = bits <= 2 * widest ? bits : min(2 * widest, needed + SPARE_BITS);
    const prefix by = {low, bits - taken};
    if (!bits) return by;
    const int width = bits <= widest ? bits : (taken + 1) / 2, mask = (1 << width) - 1;
    index_t first[1 << WIDEST_DIGIT], second[1 << WIDEST_DIGIT];
    for (int digit = 0; digit <= mask; digit++) first[digit] = second[digit] = 0;
    if (bits <= widest) {
        for (index_t i = 0; i < count; i++) spare.keys[i] = run.keys[i];
        for (index_t i = 0; i < count * $CARRIES; i++) spare.indices[i] = run.indices[i];
#define COUNT_ONE(n) \
    uint digit[n]; \
    EACH(n) digit[k] = prefix_of(run.keys[i + k], by); \
    EACH(n) second[digit[k]]++;
        IN_BATCHES(0, count, COUNT_ONE)
    } else {
#define COUNT_TWO(n) \
    uint digits[n]; \
    EACH(n) digits[k] = prefix_of(run.keys[i + k], by); \
    EACH(n) first[digits[k] & mask]++, second[digits[k] >> width]++;
        IN_BATCHES(0, count, COUNT_TWO)
        move_by_digit(run, spare, count, first, by, mask);
    }
    const prefix upper = {low, bits <= widest ? 0 : by.shift + width};
    move_by_digit(spare, run, count, second, upper, mask);
    return by;
}

// Wherever keys that tied are out of order, they are sorted in the same way. Each level takes 10 bits or more.
static inline void sort_run(const array run, const array spare, const index_t count) {
    prefix prefixes[8];
    index_t ends[8], start = 0, end = count, ordered = 1;
    while (ordered < count && run.keys[ordered - 1] <= run.keys[ordered]) ordered++;
    if (ordered >= count) return;
    for (int depth = 0; start < end;) {
        index_t at = end;
        if (end - start <= SHORT_RUN) {
            insertion_sort(from(run, start), end - start);
        } else if ((prefixes[depth] = sort_by_prefix(from(run, start), spare, end - start)).shift) {
            ends[depth++] = end;
            at = start + 1;
        }
        for (; depth; depth--) {
            const index_t last = ends[depth - 1];
            while (at < last && run.keys[at - 1] <= run.keys[at]) at++;
            if (at < last) break;
        }
        if (!depth) return;
        const prefix by = prefixes[depth - 1];
        const sort_key tied = prefix_of(run.keys[at], by);
        start = at - 1;
        while (start > 0 && run.keys[start - 1] >= by.low && prefix_of(run.keys[start - 1], by) == tied) start--;
        end = at + 1;
        while (end < ends[depth - 1] && prefix_of(run.keys[end], by) == tied) end++;
    }
}

// Work-items take `share` rows each. The spare arrays have a row for each work-item.
kernel void sort_rows(
        global const $KEY *keys, global $KEY *sorted, global $INDEX *indices, global $KEY *spare_keys,
        global $INDEX *spare_indices, const $INDEX length, const $INDEX rows, const $INDEX share) {
    const array whole = {sorted, indices}, spare = {spare_keys, spare_indices};
    const index_t me = get_global_id(0);
    for (index_t row = me * share; row < min(rows, (me + 1) * share); row++) {
        const array run = from(whole, row * length);
        for (index_t i = 0; i < length; i++) run.keys[i] = keys[row * length + i];
        for (index_t i = 0; i < length * $CARRIES; i++) run.indices[i] = i;
        sort_run(run, from(spare, me * length), length);
    }
}

// The range of a row's sample is cut into equal cells, of which the outer ones reach on without end.
static inline int cell_of(const sort_key key, const prefix by, const int cells) {
    const sort_key cell = prefix_of(key > by.low ? key : by.low, by);
    return cell < (uint)cells ? cell : cells - 1;
}

static inline prefix frame_of(global const sort_key *frames, const index_t row) {
    const prefix by = {frames[2 * row], frames[2 * row + 1]};
    return by;
}

// One key of each `step`, at uneven places, since data often has a period.
static inline sort_key sampled(global const sort_key *keys, const uint number, const index_t step) {
    return keys[number * step + (index_t)((ulong)(number * 2654435761u >> 16) * step >> 16)];
}

// Gives each row its frame of cells, and a table of the cells' buckets.
kernel void plan_buckets(
        global const $KEY *keys, global $KEY *frames, global uchar *tables, const $INDEX length,
        const int cells, const int buckets, const int samples) {
    const index_t row = get_global_id(0), step = length / samples;
    keys += row * length;
    sort_key low = sampled(keys, 0, step), high = low;
    for (int i = 0; i < samples; i++) {
        const sort_key key = sampled(keys, i, step);
        low = key < low ? key : low;
        high = key > high ? key : high;
    }
    const prefix by = {low, max(0, bit_length(high - low) - bit_length(cells - 1))};
    frames[2 * row] = by.low;
    frames[2 * row + 1] = by.shift;
    ushort found[MOST_CELLS];
    for (int cell = 0; cell < cells; cell++) found[cell] = 0;
    for (int i = 0; i < samples; i++) found[cell_of(sampled(keys, i, step), by, cells)]++;
    const int scale = (buckets << 16) / (samples + 1);
    for (int cell = 0, before = 0; cell < cells; before += found[cell++]) {
        tables[row * cells + cell] = (before + found[cell] / 2) * scale >> 16;
    }
}

// `counts` is [row][chunk][bucket].
kernel void count_buckets(
        global const $KEY *keys, global const $KEY *frames, global const uchar *tables, global $INDEX *counts,
        const $INDEX length, const int cells, const int buckets, const int chunks) {
    const index_t row = get_global_id(0) / chunks, mine = get_global_id(0) % chunks;
    const index_t chunk = (length + chunks - 1) / chunks, end = min(length, (mine + 1) * chunk);
    const prefix by = frame_of(frames, row);
    keys += row * length;
    tables += row * cells;
    index_t found[MOST_BUCKETS];
    for (int bucket = 0; bucket < buckets; bucket++) found[bucket] = 0;
#define COUNT(n) \
    int bucket[n]; \
    EACH(n) bucket[k] = tables[cell_of(keys[i + k], by, cells)]; \
    EACH(n) found[bucket[k]]++;
    IN_BATCHES(mine * chunk, end, COUNT)
    for (int bucket = 0; bucket < buckets; bucket++) counts[get_global_id(0) * buckets + bucket] = found[bucket];
}

// `bounds` gets the start of each bucket in its row, and then the row's end.
kernel void fill_buckets(
        global const $KEY *keys, global const $KEY *frames, global const uchar *tables,
        global const $INDEX *counts, global $INDEX *bounds, global $KEY *sorted, global $INDEX *indices,
        const $INDEX length, const int cells, const int buckets, const int chunks) {
    const index_t row = get_global_id(0) / chunks, mine = get_global_id(0) % chunks;
    const index_t chunk = (length + chunks - 1) / chunks, end = min(length, (mine + 1) * chunk);
    const prefix by = frame_of(frames, row);
    const array whole = {sorted, indices}, target = from(whole, row * length);
    keys += row * length;
    tables += row * cells;
    counts += row * chunks * buckets;
    index_t next[MOST_BUCKETS], before = 0;
    for (int bucket = 0; bucket < buckets; bucket++) {
        for (int other = 0; other < chunks; other++) {
            if (other == mine) next[bucket] = before;
            before += counts[other * buckets + bucket];
        }
        if (!mine) bounds[row * (buckets + 1) + bucket] = next[bucket];
    }
    if (!mine) bounds[row * (buckets + 1) + buckets] = length;
#define FILL(n) \
    index_t at[n]; \
    sort_key key[n]; \
    EACH(n) at[k] = tables[cell_of(key[k] = keys[i + k], by, cells)]; \
    EACH(n) at[k] = next[at[k]]++; \
    EACH(n) target.keys[at[k]] = key[k], FETCH_NEXT_LINE(target.keys + at[k]); \
    EACH(n * $CARRIES) target.indices[at[k]] = i + k, FETCH_NEXT_LINE(target.indices + at[k]);
    IN_BATCHES(mine * chunk, end, FILL)
}

// A work-item takes the buckets that start in its chunk. If there are ranks, only those that hold one.
kernel void sort_buckets(
        global const $INDEX *bounds, global const long *ranks, global $KEY *sorted, global $INDEX *indices,
        global $KEY *spare_keys, global $INDEX *spare_indices, const $INDEX length, const int buckets,
        const int chunks, const int rank_count) {
    const index_t row = get_global_id(0) / chunks, mine = get_global_id(0) % chunks;
    const index_t chunk = (length + chunks - 1) / chunks;
    const array whole = {sorted, indices}, spare = {spare_keys, spare_indices};
    bounds += row * (buckets + 1);
    int bucket = 0;
    while (bucket < buckets && bounds[bucket] < mine * chunk) bucket++;
    // All of them use the same spare room, which then stays in the cache.
    const array room = from(spare, row * length + bounds[bucket]);
    for (; bucket < buckets && bounds[bucket] < (mine + 1) * chunk; bucket++) {
        const index_t start = bounds[bucket], end = bounds[bucket + 1];
        bool is_wanted = !rank_count;
        for (int k = 0; k < rank_count; k++) is_wanted |= start <= ranks[k] && ranks[k] < end;
        if (is_wanted) sort_run(from(whole, row * length + start), room, end - start);
    }
}
