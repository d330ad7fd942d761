// Rows of `length` keys are in the order of their bits from `shift` up. Each work-item finds where its key goes
// among the neighbours that agree in those, and writes its index there. Equal keys keep their order.
kernel void settle_ties(
        global const ulong *keys, global const $INDEX *order, global $INDEX *settled,
        const $INDEX size, const $INDEX length, const int shift) {
    const $INDEX own = get_global_id(0);
    if (own >= size) return;
    const $INDEX start = length < size ? own - own % length : 0;
    const ulong key = keys[own];
    $INDEX place = own;
    for ($INDEX i = own - 1; i >= start && !((keys[i] ^ key) >> shift); i--) place -= keys[i] > key;
    for ($INDEX i = own + 1; i < start + length && !((keys[i] ^ key) >> shift); i++) place += keys[i] < key;
    settled[place] = order[own];
}
