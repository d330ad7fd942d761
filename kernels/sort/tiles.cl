// A gap after every 32 entries keeps runs of consecutive entries in different banks.
#define PADDED(i) ((i) + ((i) >> 5))

// The tile is first sorted by its digit in local memory, four bits at a time, so that each digit's keys
// leave as one run. A word holds a key's digit above its place in the tile.
kernel __attribute__((reqd_work_group_size($LOCAL, 1, 1))) void move_keys(
        global const $KEY *keys, global const $INDEX *ends, global $KEY *sorted,
#if $CARRIES
        global const $CARGO *cargo, global $CARGO *sorted_cargo,
#endif
        const $INDEX length, const $INDEX chunks, const $INDEX chunk, const int shift, const int role) {
    local uint words[PADDED(TILE)];
    // Entry [n][work-item] counts the nibble n in its low half, and n + 8 in its high half.
    local uint tallies[PADDED(8 * $LOCAL)];
    local uint sums[$LOCAL], sums_of_16[$LOCAL / 16];
    local $INDEX leaps[256];
    const int me = get_local_id(0);
    const $INDEX row = get_group_id(0) / chunks, mine = get_group_id(0) % chunks;
    const $INDEX start = row * length + mine * chunk;
    const int size = min(chunk, length - mine * chunk);

    uint own[$ITEMS];
    for (int k = 0; k < $ITEMS; k++) {
        const int at = k * $LOCAL + me;
        own[k] = (at < size ? (uint)(KEY_FROM(keys[start + at]) >> shift) & 255 : 255) << 16 | at;  // padding sorts last
    }
    for (int digit = me; digit < 256; digit += $LOCAL) {
        const $INDEX at = (row * 256 + digit) * chunks + mine;
        leaps[digit] = at ? ends[at - 1] : 0;
    }
    for (int k = 0; k < $ITEMS; k++) words[PADDED(k * $LOCAL + me)] = own[k];
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int low = 16; low < 24; low += 4) {
        uint ranks[$ITEMS];
        for (int n = 0; n < 8; n++) tallies[PADDED(n * $LOCAL + me)] = 0;
        for (int k = 0; k < $ITEMS; k++) {
            own[k] = words[PADDED(me * $ITEMS + k)];
            const int at = PADDED((own[k] >> low & 7) * $LOCAL + me);
            ranks[k] = tallies[at];
            tallies[at] = ranks[k] + (1 << (own[k] >> low & 8) * 2);
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        uint eight[8], before = 0;
        for (int n = 0; n < 8; n++) {
            eight[n] = before;
            before += tallies[PADDED(me * 8 + n)];
        }
        sums[me] = before;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < $LOCAL / 16) {
            uint running = 0;
            for (int n = 0; n < 16; n++) {
                const uint sum = sums[me * 16 + n];
                sums[me * 16 + n] = running;
                running += sum;
            }
            sums_of_16[me] = running;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        uint total = 0;
        before = sums[me];
        for (int n = 0; n < $LOCAL / 16; n++) {
            total += sums_of_16[n];
            if (n < me / 16) before += sums_of_16[n];
        }
        before += total << 16;  // the high nibbles follow all the low ones
        for (int n = 0; n < 8; n++) tallies[PADDED(me * 8 + n)] = before + eight[n];
        barrier(CLK_LOCAL_MEM_FENCE);

        for (int k = 0; k < $ITEMS; k++) {
            const uint both = ranks[k] + tallies[PADDED((own[k] >> low & 7) * $LOCAL + me)];
            const int rank = both >> (own[k] >> low & 8) * 2 & 0xffff;
            words[PADDED(rank)] = own[k];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    for (int k = 0; k < $ITEMS; k++) {
        const int at = k * $LOCAL + me;
        own[k] = words[PADDED(at)];
        if (at > 0 && words[PADDED(at - 1)] >> 16 != own[k] >> 16) leaps[own[k] >> 16] -= at;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    // The keys come from the cache this time. All loads go before the stores, so that they overlap.
    if (WRITES_KEYS) {
        $KEY moved[$ITEMS];
        for (int k = 0; k < $ITEMS; k++) moved[k] = k * $LOCAL + me < size ? keys[start + (own[k] & 0xffff)] : 0;
        for (int k = 0; k < $ITEMS; k++) {
            if (k * $LOCAL + me < size) sorted[leaps[own[k] >> 16] + k * $LOCAL + me] = WRITTEN(KEY_FROM(moved[k]));
        }
    }
#if $CARRIES
    $CARGO carried[$ITEMS];
    for (int k = 0; k < $ITEMS; k++) {
        carried[k] = k * $LOCAL + me < size ? CARGO_AT((int)(own[k] & 0xffff)) : 0;
    }
    for (int k = 0; k < $ITEMS; k++) {
        if (k * $LOCAL + me < size) sorted_cargo[leaps[own[k] >> 16] + k * $LOCAL + me] = carried[k];
    }
#endif
}
