// The kernel of a pass. The file before this one defines `transform`, and its ATTRIBUTES, TILE and FLAGS.
kernel ATTRIBUTES void $NAME(
        global const $REAL *source, global $REAL *target, global const Complex *table, global const Complex *spectrum,
        const $INDEX lines, const $INDEX inner, const $INDEX columns, const $INDEX done, const $INDEX count,
        const $INDEX available, const $INDEX source_start, const $INDEX source_inner, const $INDEX source_step,
        const $INDEX source_outer, const $INDEX target_outer,
        const int roots_at, const int twists_at, const int halves_at, const int chirp_at,
        const int length, const int twist_bits, const int twist_pitch, const int swaps_first, const int swaps_last,
        const $REAL sign, const $REAL scale$FUSED_PARAMETERS) {
    local Part tile[TILE];
    local uint flags[FLAGS];  // a bit for each huge line
    Pass pass = {
        source, target, table + roots_at, table + twists_at, table + halves_at, table + chirp_at, spectrum,
        lines, inner, columns, done, count, available,
        source_start, source_inner, source_step, source_outer, target_outer,
        length, twist_bits, twist_pitch, swaps_first, swaps_last, sign, scale$FUSED_ARGUMENTS};
    transform(&pass, tile, flags, get_group_id(0));
}
