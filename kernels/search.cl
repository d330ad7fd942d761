// For each value, how many of the sorted keys are below it; with $BELOW as <=, are not above it.
kernel void search(
        global const $KEY *keys, global const $KEY *values, global long *found,
        const $INDEX length, const $INDEX count) {
    const $INDEX me = get_global_id(0);
    if (me >= count) return;
    const $KEY value = values[me];
    $INDEX low = 0;
    for ($INDEX left = length; left > 0;) {
        const $INDEX lower = left / 2;
        const bool is_below = keys[low + lower] $BELOW value;
        low += is_below ? lower + 1 : 0;
        left = is_below ? left - lower - 1 : lower;
    }
    found[me] = low;
}
