// A pass for devices with small work-groups: each work-item takes one chunk of one row.

kernel void count_digits(
        global const $KEY *keys, global $INDEX *counts,
        const $INDEX length, const $INDEX chunks, const $INDEX chunk, const int shift, const int role) {
    const $INDEX row = get_global_id(0) / chunks, mine = get_global_id(0) % chunks;
    const $INDEX start = row * length + mine * chunk, size = min(chunk, length - mine * chunk);
    $INDEX found[256];
    for (int digit = 0; digit < 256; digit++) found[digit] = 0;
    for ($INDEX i = 0; i < size; i++) found[(KEY_FROM(keys[start + i]) >> shift) & 255]++;
    for (int digit = 0; digit < 256; digit++) counts[(row * 256 + digit) * chunks + mine] = found[digit];
}

kernel void move_keys(
        global const $KEY *keys, global const $INDEX *ends, global $KEY *sorted,
#if $CARRIES
        global const $CARGO *cargo, global $CARGO *sorted_cargo,
#endif
        const $INDEX length, const $INDEX chunks, const $INDEX chunk, const int shift, const int role) {
    const $INDEX row = get_global_id(0) / chunks, mine = get_global_id(0) % chunks;
    const $INDEX start = row * length + mine * chunk, size = min(chunk, length - mine * chunk);
    $INDEX next[256];
    for (int digit = 0; digit < 256; digit++) {
        const $INDEX at = (row * 256 + digit) * chunks + mine;
        next[digit] = at ? ends[at - 1] : 0;
    }
    for ($INDEX i = 0; i < size; i++) {
        const $KEY key = KEY_FROM(keys[start + i]);
        const $INDEX place = next[(key >> shift) & 255]++;
        if (WRITES_KEYS) sorted[place] = WRITTEN(key);
#if $CARRIES
        sorted_cargo[place] = CARGO_AT(i);
#endif
    }
}
