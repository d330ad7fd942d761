// Finds the keys that would be at some ranks of each row, a byte at a time from the highest, by counting among
// the keys that match so far. No element moves. A search is one rank of one row.
// `known` has the bytes found and `left` the rank among their keys, as [pass][row][rank]. `counts` has 256 for each.

#define PASSES ((int)sizeof(order_key))

kernel void start_selection(
        global const long *ranks, global $KEY *known, global uint *left, global uint *counts,
        const long searches, const int rank_count, const long rank_step, const int row_step) {
    const long me = get_global_id(0);
    if (me < searches) {
        known[me] = 0;
        left[me] = ranks[me % rank_count * rank_step + me / rank_count * row_step];
    }
    if (me < searches * 256) {
        for (int pass = 0; pass < PASSES; pass++) counts[pass * searches * 256 + me] = 0;
    }
}

// A work-group takes a run of one row. Ranks that agree so far share the first one's counts.
kernel void count_next_byte(
        global const $KEY *values, global const $KEY *known, global uint *counts, const long searches,
        const int rank_count, const long length, const int runs, const int pass) {
    local uint found[$ROOM * 256];
    const int me = get_local_id(0), apart = get_local_size(0), shift = 8 * (PASSES - 1 - pass);
    const long row = get_group_id(0) / runs, first = pass * searches + row * rank_count;
    const long run = (length + runs - 1) / runs, start = get_group_id(0) % runs * run, end = min(length, start + run);
    order_key prefixes[$ROOM];
    #pragma unroll
    for (int r = 0; r < $ROOM; r++) prefixes[r] = known[first + min(r, rank_count - 1)];
    for (int at = me; at < rank_count * 256; at += apart) found[at] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (long i = start + me; i < end; i += 4 * apart) {
        order_key four[4];
        for (int k = 0; k < 4; k++) four[k] = values[row * length + min(i + k * apart, end - 1)];
        for (int k = 0; k < 4; k++) {
            const order_key leading = key_of(four[k]) >> shift;
            int table = -1;
            #pragma unroll
            for (int r = $ROOM - 1; r >= 0; r--) table = leading >> 8 == prefixes[r] ? r : table;
            if (table >= 0 && i + k * apart < end) atomic_inc(&found[table * 256 + (leading & 255)]);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int at = me; at < rank_count * 256; at += apart) {
        if (found[at]) atomic_add(&counts[first * 256 + at], found[at]);
    }
}

// `keys` is [rank][row].
kernel void choose_next_byte(
        global const uint *counts, global $KEY *known, global uint *left, global $KEY *keys, const long searches,
        const int rank_count, const int pass) {
    const long me = get_global_id(0), mine = pass * searches + me;
    if (me >= searches) return;
    long table = mine - me % rank_count;
    while (known[table] != known[mine]) table++;
    const uint rank = left[mine];
    uint running = 0, passed = 0, byte = 0;
    #pragma unroll 32
    for (int digit = 0; digit < 256; digit++) {
        running += counts[table * 256 + digit];
        passed = running <= rank ? running : passed;
        byte += running <= rank;
    }
    const order_key prefix = known[mine] << 8 | byte;
    if (pass == PASSES - 1) {
        keys[me % rank_count * (searches / rank_count) + me / rank_count] = prefix;
    } else {
        known[mine + searches] = prefix;
        left[mine + searches] = rank - passed;
    }
}
