// A pass for GPUs: a work-group of $LOCAL takes a tile of $ITEMS keys each from one row.
#define TILE ($LOCAL * $ITEMS)

kernel __attribute__((reqd_work_group_size($LOCAL, 1, 1))) void count_digits(
        global const $KEY *keys, global $INDEX *counts,
        const $INDEX length, const $INDEX chunks, const $INDEX chunk, const int shift, const int role) {
    local int found[256];
    const int me = get_local_id(0);
    const $INDEX row = ($INDEX)get_group_id(0) / chunks, mine = ($INDEX)get_group_id(0) % chunks;
    const int size = min(chunk, length - mine * chunk);
    keys += row * length + mine * chunk + me;
    $KEY own[$ITEMS];
    #pragma unroll
    for (int k = 0; k < $ITEMS; k++) own[k] = k * $LOCAL < size - me ? keys[k * $LOCAL] : 0;
    for (int digit = me; digit < 256; digit += $LOCAL) found[digit] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (role & READS_VALUES) {
        #pragma unroll
        for (int k = 0; k < $ITEMS; k++) own[k] = key_of(own[k]);
    }
    #pragma unroll
    for (int k = 0; k < $ITEMS; k++) {
        if (k * $LOCAL < size - me) atomic_inc(&found[(own[k] >> shift) & 255]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int digit = me; digit < 256; digit += $LOCAL) counts[(row * 256 + digit) * chunks + mine] = found[digit];
}
