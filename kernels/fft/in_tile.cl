// A work-group of any size transforms $LANES lines of any length in place in local memory, one in each
// lane of a vector. After the `length` roots of unity, the table has each element's place, and the radices.
#define LANES $LANES
#define TILE (2 * $ROOM)
#define FLAGS 1
// The hint keeps Intel's CPU compiler from vectorising across work-items, which crashes it here.
#define ATTRIBUTES __attribute__((vec_type_hint(float4)))
typedef $PART Part;
typedef struct {
    Part x, y;
} Value;

#if $IS_ALONE
#define ME 0
#define TEAM 1
#define MEET()
#else
#define ME ((int)get_local_id(0))
#define TEAM ((int)get_local_size(0))
#define MEET() barrier(CLK_LOCAL_MEM_FENCE)
#endif
#define FOR_SHARE(i, count) for (int i = ME; i < (count); i += TEAM)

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
        int phase = ME - TEAM;
        MEET();
        FOR_SHARE(number, count) {
            phase += TEAM;
            if (phase >= done) phase = TEAM == 1 ? 0 : phase % done;
            const int at = (number - phase) * radix + phase, turn = phase * step;
            switch (radix) {
                $CASES
                default: any_butterfly(tile, at, done, radix, turn, roots, count);
            }
        }
    }
    MEET();
}

#if GUARDS
// Shrinks the huge lines. Each work-item looks at the elements that it has loaded.
INLINE void guard(const Pass *pass, local Part *tile, local uint *flags, Line *lines, const int lanes) {
    global const int *places = (global const int *)(pass->roots + pass->length);
    // Comparisons, since PoCL calls fmax and fabs as functions.
    Part high = 0, low = 0;
    FOR_SHARE(element, pass->length) {
        const Value value = get(tile, $IS_ALONE ? element : places[element]);
        const Part larger = value.x > value.y ? value.x : value.y, smaller = value.x < value.y ? value.x : value.y;
        high = larger > high ? larger : high;
        low = smaller < low ? smaller : low;
    }
    const union {
        Part all;
        Real each[LANES];
    } spans = {high - low};
    uint huge = 0;
    for (int lane = 0; lane < LANES; lane++) huge |= (uint)(spans.each[lane] > HUGE_PART) << lane;
#if !$IS_ALONE
    if (ME == 0) *flags = 0;
    MEET();
    if (huge) atomic_or(flags, huge);
    MEET();
    huge = *flags;
#endif
    for (int lane = 0; huge && lane < lanes; lane++) {
        if (!(huge >> lane & 1)) continue;
        lines[lane].scale /= SHRUNK;
        FOR_SHARE(element, pass->length) {
            put_lane(tile, places[element], lane, get_lane(tile, places[element], lane) * SHRUNK);
        }
    }
}
#endif

INLINE void transform(const Pass *pass, local Part *tile, local uint *flags, const Index group) {
    global const int *places = (global const int *)(pass->roots + pass->length);
    const int length = pass->length;
    const Index first = group * LANES;
    const int lanes = min((Index)LANES, pass->lines - first);
    Line lines[LANES];
    for (int lane = 0; lane < lanes; lane++) lines[lane] = locate(pass, first + lane);

    FOR_SHARE(element, length) {
        const int place = places[element];
        if (lanes < LANES) put(tile, place, 0, 0);  // what was left there could be slow to compute with
        for (int lane = 0; lane < lanes; lane++) put_lane(tile, place, lane, load(pass, lines + lane, element));
    }
#if GUARDS
    guard(pass, tile, flags, lines, lanes);
#endif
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
        for (int lane = 0; lane < lanes; lane++) {
            const Complex value = get_lane(tile, element, lane);
#if WRITES == TANGLED
            store_untangled(pass, lines + lane, element, value, get_lane(tile, element ? length - element : 0, lane));
#else
            store(pass, lines + lane, element, value);
#endif
        }
    }
}
