// A work-group of any size transforms $LANES lines of any length in place in local memory, one in each
// lane of a vector. After the `length` roots of unity, the table has each element's place, and the radices.
#define LANES $LANES
#define TILE (2 * $ROOM)
#define FLAGS 1
// The hint keeps Intel's CPU compiler from vectorising across work-items, which crashes it here.
#define ATTRIBUTES __attribute__((vec_type_hint(float4)))
typedef $REAL$WIDTH Part;
typedef struct {
    Part x, y;
} Value;

#if $IS_ALONE
#define ME 0
#define SUBGROUP 1
#define BARRIER()
#else
#define ME ((int)get_local_id(0))
#define SUBGROUP ((int)get_local_size(0))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#endif
#define FOR_SHARE(i, count) for (int i = ME; i < (count); i += SUBGROUP)

$BUTTERFLIES

static inline Value get(local const Part *tile, const int at) {
    const Value value = {tile[2 * at], tile[2 * at + 1]};
    return value;
}

INLINE void put(local Part *tile, const int at, const Part x, const Part y) {
    tile[2 * at] = x;
    tile[2 * at + 1] = y;
}

INLINE Complex get_lane(local const Part *tile, const int at, const int lane) {
    local const Real *parts = (local const Real *)(tile + 2 * at);
    return (Complex)(parts[lane], parts[LANES + lane]);
}

INLINE void put_lane(local Part *tile, const int at, const int lane, const Complex value) {
    local Real *parts = (local Real *)(tile + 2 * at);
    parts[lane] = value.x;
    parts[LANES + lane] = value.y;
}

static inline Value turned(const Value a, const Part x, const Part y) {
    const Value product = {a.x * x - a.y * y, a.x * y + a.y * x};
    return product;
}

// The butterfly of any odd radix, whose roots of unity are `step` apart.
INLINE void any_butterfly(
        local Part *tile, const int at, const int done, const int radix, const int turn,
        global const Complex *roots, const int step) {
    Value sums[$LARGEST_PRIME / 2 + 1], differences[$LARGEST_PRIME / 2 + 1];
    const Value first = get(tile, at);
    Value total = first;
    for (int r = 1; 2 * r < radix; r++) {
        const Complex near = roots[r * turn], far = roots[(radix - r) * turn];
        const Value a = turned(get(tile, at + r * done), near.x, near.y);
        const Value b = turned(get(tile, at + (radix - r) * done), far.x, far.y);
        sums[r].x = a.x + b.x, sums[r].y = a.y + b.y;
        differences[r].x = a.x - b.x, differences[r].y = a.y - b.y;
        total.x += sums[r].x, total.y += sums[r].y;
    }
    put(tile, at, total.x, total.y);
    for (int k = 1; 2 * k < radix; k++) {
        Value even = first, odd = {(Part)(0), (Part)(0)};
        for (int r = 1, power = k; 2 * r < radix; r++, power += power + k < radix ? k : k - radix) {
            const Complex root = roots[power * step];
            even.x += sums[r].x * root.x, even.y += sums[r].y * root.x;
            odd.x += differences[r].x * root.y, odd.y += differences[r].y * root.y;
        }
        put(tile, at + k * done, even.x - odd.y, even.y + odd.x);
        put(tile, at + (radix - k) * done, even.x + odd.y, even.y - odd.x);
    }
}

#define CASE(R) \
    case R: { \
        Value held[R]; \
        UNROLLED for (int r = 0; r < R; r++) held[r] = get(tile, at + r * done); \
        if (turn) UNROLLED for (int r = 1; r < R; r++) \
            held[r] = turned(held[r], roots[r * turn].x, roots[r * turn].y); \
        butterfly##R(held); \
        UNROLLED for (int r = 0; r < R; r++) put(tile, at + r * done, held[r].x, held[r].y); \
        break; \
    }

INLINE void run_stages(local Part *tile, const int length, global const Complex *roots, global const int *radices) {
    // The count of stages is for Mesa's llvmpipe, whose idle lanes load zeros and would never finish.
    for (int stage = 0, done = 1; stage < 32 && done < length; stage++, done *= *radices++) {
        const int radix = *radices, count = length / radix, step = count / done;
        int phase = ME - SUBGROUP;
        BARRIER();
        FOR_SHARE(number, count) {
            phase += SUBGROUP;
            if (phase >= done) phase = SUBGROUP == 1 ? 0 : phase % done;
            const int at = (number - phase) * radix + phase, turn = phase * step;
            switch (radix) {
                $CASES
                default: any_butterfly(tile, at, done, radix, turn, roots, count);
            }
        }
    }
    BARRIER();
}

#if GUARDS
// Shrinks the huge lines, and returns a bit for each. Each work-item looks at the elements that it has loaded.
INLINE uint guard(const Pass *pass, local Part *tile, local uint *flags, const int lanes) {
    global const int *places = (global const int *)(pass->roots + pass->length);
    // In integers, whose chain is short and needs no call: adding `gap` carries a huge size into the sign bit.
    const uint gap = 0x80000000u - as_uint(HUGE_PART);
    uint$WIDTH carries = 0;
    FOR_SHARE(element, pass->length) {
        const Value value = get(tile, $IS_ALONE ? element : places[element]);
        carries |= ((as_uint$WIDTH(value.x) & 0x7fffffffu) + gap) | ((as_uint$WIDTH(value.y) & 0x7fffffffu) + gap);
    }
    const union {
        uint$WIDTH all;
        uint each[LANES];
    } found = {carries};
    uint huge = 0;
    for (int lane = 0; lane < LANES; lane++) huge |= found.each[lane] >> 31 << lane;
#if !$IS_ALONE
    if (ME == 0) *flags = 0;
    BARRIER();
    if (huge) atomic_or(flags, huge);
    BARRIER();
    huge = *flags;
#endif
    for (int lane = 0; huge && lane < lanes; lane++) {
        if (!(huge >> lane & 1)) continue;
        FOR_SHARE(element, pass->length) {
            put_lane(tile, places[element], lane, get_lane(tile, places[element], lane) * SHRUNK);
        }
    }
    return huge;
}
#else
#define guard(pass, tile, flags, lanes) 0
#endif

INLINE void store_lane(const Pass *pass, const Line *line, local const Part *tile, const int element, const int lane) {
    const Complex value = get_lane(tile, element, lane);
#if WRITES == TANGLED
    store_untangled(pass, line, element, value, get_lane(tile, element ? pass->length - element : 0, lane));
#else
    store(pass, line, element, value);
#endif
}

INLINE void transform(Pass *pass, local Part *tile, local uint *flags, const Index group) {
    global const int *places = (global const int *)(pass->roots + pass->length);
    const int length = pass->length;
    const Index first = group * LANES;
    const int lanes = min((Index)LANES, pass->lines - first);
    Line lines[LANES];
    for (int lane = 0; lane < lanes; lane++) lines[lane] = locate(pass, first + lane);

    FOR_SHARE(element, length) {
        const int place = places[element];
        if (lanes < LANES) put(tile, place, 0, 0);  // what was left there could be slow to compute with
#if LANES > 1
#pragma unroll 4
#endif
        for (int lane = 0; lane < lanes; lane++) put_lane(tile, place, lane, load(pass, lines + lane, element));
    }
    const uint huge = guard(pass, tile, flags, lanes);
    for (int round = 0;; round++) {
        run_stages(tile, length, pass->roots, places + length);
        if (!$CONVOLVES || round) break;
        FOR_SHARE(element, length) {
            const Value value = turned(get(tile, element), pass->spectrum[element].x, pass->spectrum[element].y);
            put(tile, length + places[element], value.y, value.x);
        }
        tile += 2 * length;
    }
    FOR_SHARE(element, length) {
        for (int lane = 0; lane < lanes; lane++) store_lane(pass, lines + lane, tile, element, lane);
    }
    // Huge lines are stored again, since a scale for each lane, or a branch before it, slows the loop above.
    pass->scale /= SHRUNK;
    for (int lane = 0; huge && lane < lanes; lane++) {
        if (huge >> lane & 1) FOR_SHARE(element, length) store_lane(pass, lines + lane, tile, element, lane);
    }
}
