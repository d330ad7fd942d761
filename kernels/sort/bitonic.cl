// A GPU's sort of rows that fit local memory, in one launch. A work-group's tile of $TILE keys holds rows that are
// padded to 2^`bits`. If it $CARRIES indices, those are the result, and they decide between equal keys.

// A gap after every 32 entries keeps small strides in different banks.
#define PADDED(i) ((i) + ((i) >> 5))

#define EXCHANGE(a, b) \
    if (own[a] > own[b] || ($CARRIES && own[a] == own[b] && index[a] > index[b])) { \
        const $KEY key = own[a]; own[a] = own[b]; own[b] = key; \
        const ushort moved = index[a]; index[a] = index[b]; index[b] = moved; \
    }

kernel void sort_in_tiles(
        global const $KEY *keys, global $RESULT *results, const int length, const long rows, const int bits) {
    local $KEY held[PADDED($TILE)];
    local ushort indices[$CARRIES ? PADDED($TILE) : 1];
    const int me = get_local_id(0), apart = get_local_size(0), last = (1 << bits) - 1;
    const long first = (long)get_group_id(0) * ($TILE >> bits);
    for (int at = me; at < $TILE; at += apart) {
        const long row = first + (at >> bits);
        held[PADDED(at)] = row < rows && (at & last) < length ? keys[row * length + (at & last)] : ($KEY)-1;
        if ($CARRIES) indices[PADDED(at)] = at & last;
    }
    // Each round joins sorted runs in pairs. A work-item takes four keys through two steps between barriers.
    for (int round = 1; round <= bits; round++) {
        for (int step = round; step > 0; step -= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            const int gap = 1 << max(step - 2, 0);
            for (int group = me; group < $TILE / 4; group += apart) {
                const int low = group & (gap - 1), start = (group - low) * 4;
                // A round's first step compares a run with the next one reversed.
                const bool mirrors = step == round;
                int at[4];
                $KEY own[4];
                ushort index[4];
                #pragma unroll
                for (int k = 0; k < 4; k++) {
                    at[k] = PADDED(start + k * gap + (mirrors && k >= 2 ? gap - 1 - low : low));
                    own[k] = held[at[k]];
                    index[k] = $CARRIES ? indices[at[k]] : 0;
                }
                if (step > 1 && mirrors) {
                    EXCHANGE(0, 3)
                    EXCHANGE(1, 2)
                } else if (step > 1) {
                    EXCHANGE(0, 2)
                    EXCHANGE(1, 3)
                }
                EXCHANGE(0, 1)
                EXCHANGE(2, 3)
                #pragma unroll
                for (int k = 0; k < 4; k++) {
                    held[at[k]] = own[k];
                    if ($CARRIES) indices[at[k]] = index[k];
                }
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int at = me; at < $TILE; at += apart) {
        const long row = first + (at >> bits);
        if (row < rows && (at & last) < length) {
            results[row * length + (at & last)] = $CARRIES ? indices[PADDED(at)] : held[PADDED(at)];
        }
    }
}
