// Moves a tile's keys, ranked by the votes of warps. A warp takes a run of the tile, 32 keys at a time.
#define WARPS ($LOCAL / 32)
#define EACH _Pragma("unroll") for (int k = 0; k < $ITEMS; k++)
#define DIGIT(key) ((uint)((key) >> shift) & 255)
#define MEET() __asm__ volatile("bar.warp.sync 0xffffffff;" ::: "memory")

// A bit for each lane of the warp that has this digit.
static inline uint lanes_with(const uint digit) {
    uint votes[8];
#define VOTE(bit) \
    __asm__ volatile("{ .reg .pred is_set; .reg .b32 own; and.b32 own, %1, %2; setp.ne.u32 is_set, own, 0;" \
        "vote.sync.ballot.b32 %0, is_set, 0xffffffff; @!is_set not.b32 %0, %0; }" : "=r"(votes[bit]) : "r"(digit), "n"(1 << bit));
    VOTE(0) VOTE(1) VOTE(2) VOTE(3) VOTE(4) VOTE(5) VOTE(6) VOTE(7)
    return votes[0] & votes[1] & votes[2] & votes[3] & votes[4] & votes[5] & votes[6] & votes[7];
}

// The sum over the lanes up to this one.
static inline uint running_sum(uint value, const uint lane) {
    #pragma unroll
    for (int apart = 1; apart < 32; apart *= 2) {
        uint other;
        __asm__ volatile("shfl.sync.up.b32 %0, %1, %2, 0, 0xffffffff;" : "=r"(other) : "r"(value), "r"(apart));
        value += lane >= apart ? other : 0;
    }
    return value;
}

kernel __attribute__((reqd_work_group_size($LOCAL, 1, 1))) void move_keys(
        global const $KEY *keys, global const $INDEX *ends, global $KEY *sorted,
#if $CARRIES
        global const $CARGO *cargo, global $CARGO *sorted_cargo,
#endif
        const $INDEX length, const $INDEX chunks, const $INDEX chunk, const int shift, const int role) {
    // The tile in its new order, so that each digit's keys leave as one run: first the keys, then the cargo.
    local ulong memory[TILE * $WIDEST / 8];
    local ushort tallies[WARPS][256];
    local uint sums[8];
    local $INDEX leaps[256];
    const uint me = get_local_id(0), warp = me / 32, lane = me % 32;
    const $INDEX row = ($INDEX)get_group_id(0) / chunks, mine = ($INDEX)get_group_id(0) % chunks;
    const $INDEX start = row * length + mine * chunk, counted = (row * 256 + me) * chunks + mine;
    const int size = min(chunk, length - mine * chunk), first = warp * 32 * $ITEMS + lane;

    $KEY own[$ITEMS];
    keys += start + first;
    if (size == TILE) {
        EACH own[k] = keys[32 * k];
    } else {
        EACH own[k] = 32 * k < size - first ? keys[32 * k] : 0;
    }
    const $INDEX destination = me < 256 && counted ? ends[counted - 1] : 0;
    for (int n = 0; n < 4; n++) ((local uint *)tallies[warp])[32 * n + lane] = 0;
    if (role & READS_VALUES) {
        EACH own[k] = key_of(own[k]);
    }
    if (size < TILE) {  // padding sorts last
        EACH own[k] = 32 * k < size - first ? own[k] : ($KEY)-1;
    }
    MEET();

    uint ranks[$ITEMS];
    EACH {
        const uint same = lanes_with(DIGIT(own[k]));
        ranks[k] = tallies[warp][DIGIT(own[k])] + popcount(same & ((1u << lane) - 1));
        MEET();
        if (same >> lane == 1) tallies[warp][DIGIT(own[k])] = ranks[k] + 1;
        MEET();
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // A work-item for each digit turns the tallies into the places at which each warp's keys begin.
    uint place = 0;
    if (me < 256) {
        uint total = 0;
        for (int n = 0; n < WARPS; n++) total += tallies[n][me];
        place = running_sum(total, lane);
        if (lane == 31) sums[warp] = place;
        place -= total;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me < 256) {
        for (int n = 0; n < 7; n++) place += n < warp ? sums[n] : 0;
        leaps[me] = destination - ($INDEX)place;
        for (int n = 0; n < WARPS; n++) {
            const uint tally = tallies[n][me];
            tallies[n][me] = place;
            place += tally;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    local $KEY *ordered = (local $KEY *)memory;
    EACH ranks[k] += tallies[warp][DIGIT(own[k])];
    EACH ordered[ranks[k]] = own[k];
#if $CARRIES
    $CARGO carried[$ITEMS];
    EACH carried[k] = 32 * k < size - first ? CARGO_AT(first + 32 * k) : 0;
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
    $INDEX places[$ITEMS];
    EACH own[k] = ordered[k * $LOCAL + me];
    EACH places[k] = leaps[DIGIT(own[k])] + (int)(k * $LOCAL + me);
    if (WRITES_KEYS) {
        if (role & IS_LAST) {
            EACH own[k] = bits_of(own[k]);
        }
        EACH if (k * $LOCAL < size - (int)me) sorted[places[k]] = own[k];
    }
#if $CARRIES
    local $CARGO *ordered_cargo = (local $CARGO *)memory;
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH ordered_cargo[ranks[k]] = carried[k];
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH if (k * $LOCAL < size - (int)me) sorted_cargo[places[k]] = ordered_cargo[k * $LOCAL + me];
#endif
}
