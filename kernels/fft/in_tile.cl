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
typedef union {
    Part all;
    Real each[LANES];
} Lanes;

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

// Where the lines are rows in memory, a CPU moves squares of them, which it transposes in registers.
#define LOADS_SQUARES (LANES > 1 && READS == COMPLEX && !(LOAD_PARTS || $HAS_COLUMNS || $CHIRPS_FIRST))
#define IS_PLAIN_TARGET ((WRITES == COMPLEX || WRITES == TANGLED) && !STORE_PARTS)
#define STORES_SQUARES (LANES > 1 && IS_PLAIN_TARGET && !($HAS_COLUMNS || $CHIRPS_LAST || $FILTERS))

#if LOADS_SQUARES || STORES_SQUARES
// The elements of a line in a square.
#define SIDE (LANES / 2)
typedef struct __attribute__((packed)) { Part all; } Unaligned;

INLINE void transpose(Part *square) {
    UNROLLED for (int round = 1; round < LANES; round *= 2) {
        Part before[LANES];
        UNROLLED for (int i = 0; i < LANES; i++) before[i] = square[i];
        UNROLLED for (int i = 0; i < SIDE; i++) {
            square[i] = (Part)(before[2 * i].even, before[2 * i + 1].even);
            square[SIDE + i] = (Part)(before[2 * i].odd, before[2 * i + 1].odd);
        }
    }
}
#endif

#if LOADS_SQUARES
// Returns how many elements of each line it has loaded.
INLINE int load_squares(const Pass *pass, const Line *lines, local Part *tile, global const int *places) {
    if (pass->source_step != 1) return 0;
    const int count = min((Index)pass->length, pass->available) / SIDE * SIDE, swaps = pass->swaps_first;
    for (int first = 0; first < count; first += SIDE) {
        Part square[LANES];
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            square[lane] = ((global const Unaligned *)(pass->source + 2 * (lines[lane].source + first)))->all;
        }
        transpose(square);
        UNROLLED for (int i = 0; i < LANES; i++) tile[2 * places[first + i / 2] + (i % 2 ^ swaps)] = square[i];
    }
    return count;
}
#else
#define load_squares(pass, lines, tile, places) 0
#endif

#if STORES_SQUARES
// What `store_lane` writes, in all lanes and with the same roundings. The untangling is not that of element 0.
static inline Value finished(const Pass *pass, local const Part *tile, const int element) {
#if WRITES == TANGLED
    const Value own = get(tile, element), mirror = get(tile, pass->length - element);
    const Real one_half = 0.5f;
    const Part x = own.x * one_half, y = own.y * one_half, far_x = mirror.x * one_half, far_y = mirror.y * one_half;
    const Complex root = half_root(pass, element);
    const Value difference = {y + far_y, far_x - x}, odd = turned(difference, root.x, root.y);
    const Value value = {(x + far_x + odd.x) * pass->scale, (y - far_y + odd.y) * (pass->scale * pass->sign)};
#else
    const int at = 2 * element, swaps = pass->swaps_last;
    const Value value = {tile[at + swaps] * pass->scale, tile[at + 1 - swaps] * pass->scale};
#endif
    return value;
}

// Stores the last elements of each line, and returns how many are left.
INLINE int store_squares(const Pass *pass, const Line *lines, local const Part *tile, const int lanes) {
    if (pass->inner != 1 || lanes < LANES) return pass->length;
    const int least = WRITES == TANGLED, left = least + (pass->length - least) % SIDE;
    for (int first = left; first < pass->length; first += SIDE) {
        Part square[LANES];
        UNROLLED for (int i = 0; i < SIDE; i++) {
            const Value value = finished(pass, tile, first + i);
            square[2 * i] = value.x, square[2 * i + 1] = value.y;
        }
        transpose(square);
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            ((global Unaligned *)(pass->target + 2 * (lines[lane].target + first)))->all = square[lane];
        }
    }
    return left;
}
#else
#define store_squares(pass, lines, tile, lanes) length
#endif

// A line that is no row has each element in another page, where a CPU fetches nothing ahead by itself.
// PoCL's `prefetch` does nothing.
#if LANES > 1 && defined(POCL_DEVICE_ADDRESS_BITS)
#define AHEAD 12

INLINE void fetch_source(const Pass *pass, const Line *line, const int element) {
#if !LOAD_PARTS && (READS == COMPLEX || READS == REAL || READS == PAIRS)
    const Index at = $HAS_COLUMNS ? line->column + element * pass->columns : element;
    for (int i = 0; i <= (READS == PAIRS); i++) {
        const Index place = line->source + min(READS == PAIRS ? 2 * at + i : at, pass->available - 1) * pass->source_step;
        __builtin_prefetch(pass->source + (READS == COMPLEX ? 2 : 1) * place);
    }
#endif
}

INLINE void fetch_target(const Pass *pass, const Line *line, const int element) {
#if IS_PLAIN_TARGET && !$CHIRPS_LAST
    const Index at = $HAS_COLUMNS ? line->first + element * pass->done : element;
    __builtin_prefetch(pass->target + 2 * (line->target + at * pass->inner));
#endif
}

#define FETCH(side, element) \
    side(pass, lines, min(element + AHEAD, length - 1)); \
    side(pass, lines + LANES - 1, min(element + AHEAD, length - 1))
#else
#define FETCH(side, element)
#endif

INLINE void transform(Pass *pass, local Part *tile, local uint *flags, const Index group) {
    global const int *places = (global const int *)(pass->roots + pass->length);
    const int length = pass->length;
    const Index first = group * LANES;
    const int lanes = min((Index)LANES, pass->lines - first);
    Line lines[LANES];
    for (int lane = 0; lane < LANES; lane++) lines[lane] = locate(pass, first + lane);

    for (int element = load_squares(pass, lines, tile, places) + ME; element < length; element += SUBGROUP) {
        FETCH(fetch_source, element);
        Lanes x, y;
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            const Complex value = load(pass, lines + lane, element);
            x.each[lane] = value.x, y.each[lane] = value.y;
        }
        put(tile, places[element], x.all, y.all);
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
    const int left = store_squares(pass, lines, tile, lanes);
    FOR_SHARE(element, left) {
        FETCH(fetch_target, element);
        for (int lane = 0; lane < lanes; lane++) store_lane(pass, lines + lane, tile, element, lane);
    }
    // Huge lines are stored again, since a scale for each lane, or a branch before it, slows the loop above.
    pass->scale /= SHRUNK;
    for (int lane = 0; huge && lane < lanes; lane++) {
        if (huge >> lane & 1) FOR_SHARE(element, length) store_lane(pass, lines + lane, tile, element, lane);
    }
}
