// One pass of a Fourier transform along an axis: many short, forward, complex transforms, called lines.
// This file says where a line's elements come from and go to. All else happens on the way in or out:
// padding, real data, the twiddles between passes, Bluestein's chirp and the scale.
//
// An axis is `columns` interleaved lines of `length`, and the earlier passes have made transforms of
// `done` elements (Stockham's order). An inverse transform swaps the two parts before and after.
typedef $REAL Real;
typedef ${REAL}2 Complex;
typedef $INDEX Index;
#define UNROLLED _Pragma("unroll")
// PoCL shares the local memory of a function that is not inlined between work-groups.
// A function that returns a struct goes without this, since Oclgrind could not run it.
#define INLINE static inline __attribute__((always_inline))

// The forms of the data in memory.
#define COMPLEX 0
#define REAL 1     // without imaginary parts
#define PAIRS 2    // two real numbers as one complex one
#define HALF 3     // the first half of the spectrum of real data
#define TANGLED 4  // the same, where the transform is that of its PAIRS
#define READS $READS
#define WRITES $WRITES

// In single precision, a line with a huge element is transformed at SHRUNK times its size, so that no sum
// overflows before the scale is applied. The others are not, since they could underflow. `passes.factors`
// keeps what lies between passes in range.
#define GUARDS $GUARDS
#define SHRUNK 0x1p-32f
#define HUGE_PART 0x1p96f

// Elementwise work may stand in for the source's and the target's buffer. It gives or takes elements of so many parts.
#define LOAD_PARTS $LOAD_PARTS
#define STORE_PARTS $STORE_PARTS
#define FUSED_LOAD(at) fused_load(at$LOAD_ARGUMENTS)
#define FUSED_STORE(at, value) fused_store(at, value$STORE_ARGUMENTS)

${FUSED}typedef struct {
    global const Real *source;
    global Real *target;
    global const Complex *roots, *twists, *halves, *chirp, *spectrum;
    Index lines, inner, columns, done, count, available;
    Index source_start, source_inner, source_step, source_outer, target_outer;
    int length, twist_bits, twist_pitch, swaps_first, swaps_last;
    Real sign, scale;$FUSED_FIELDS
} Pass;

typedef struct {
    Index source, target, column, first;
    int fine, coarse, exists;
} Line;

INLINE Complex times(const Complex a, const Complex b) {
    return (Complex)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

// A line beyond the last one reads that one, and writes nothing.
static inline Line locate(const Pass *pass, const Index number) {
    const u$INDEX clamped = min(number, pass->lines - 1);
    const u$INDEX inner = $HAS_INNER ? pass->inner : 1, columns = $HAS_COLUMNS ? pass->columns : 1;
    const Index inside = clamped % inner, column = clamped / inner % columns, outside = clamped / inner / columns;
    const Index phase = $TWISTS ? column % (u$INDEX)pass->done : 0;
    Line line;
    line.source = pass->source_start + inside * pass->source_inner + outside * pass->source_outer;
    line.target = inside + outside * pass->target_outer;
    line.column = column;
    line.first = (column - phase) * pass->length + phase;
    line.fine = phase & ((1 << pass->twist_bits) - 1);
    line.coarse = (1 << pass->twist_bits) + (phase >> pass->twist_bits);
    line.exists = number < pass->lines;
    return line;
}

// The sums and products that come before a line is tested must not overflow either.
#define HEADROOM ((Real)(GUARDS ? ${HEADROOM}f : 1))

// The loads do not branch, so that a work-item has all of them under way at once.
INLINE Real read_real(const Pass *pass, const Line *line, const Index at) {
    const Index place = line->source + ($PADS ? min(at, pass->available - 1) : at) * pass->source_step;
#if LOAD_PARTS == 1
    const Real value = FUSED_LOAD(place);
#else
    const Real value = pass->source[place];
#endif
    return !$PADS || at < pass->available ? value : 0;
}

INLINE Complex read_complex(const Pass *pass, const Line *line, const Index at) {
    const Index place = line->source + ($PADS ? min(at, pass->available - 1) : at) * pass->source_step;
#if LOAD_PARTS == 2
    const Complex value = FUSED_LOAD(place);
#elif LOAD_PARTS == 1
    const Complex value = (Complex)(FUSED_LOAD(2 * place), FUSED_LOAD(2 * place + 1));
#else
    const Complex value = ((global const Complex *)pass->source)[place];
#endif
    return !$PADS || at < pass->available ? value : (Complex)(0);
}

INLINE void write_real(const Pass *pass, const Line *line, const Index at, const Real value) {
    const Index place = line->target + ($HAS_INNER ? at * pass->inner : at);
#if STORE_PARTS == 1
    FUSED_STORE(place, value);
#else
    pass->target[place] = value;
#endif
}

INLINE void write_complex(const Pass *pass, const Line *line, const Index at, const Complex value) {
    const Index place = line->target + ($HAS_INNER ? at * pass->inner : at);
#if STORE_PARTS == 2
    FUSED_STORE(place, value);
#elif STORE_PARTS == 1
    FUSED_STORE(2 * place, value.x);
    FUSED_STORE(2 * place + 1, value.y);
#else
    ((global Complex *)pass->target)[place] = value;
#endif
}

// exp(-i pi k / count)
INLINE Complex half_root(const Pass *pass, const Index k) {
#if $SPLITS_HALVES
    return times(pass->halves[k % $FINE_HALVES], pass->halves[$FINE_HALVES + k / $FINE_HALVES]);
#else
    return pass->halves[k];
#endif
}

INLINE Complex read(const Pass *pass, const Line *line, const Index at) {
#if READS == COMPLEX
    return read_complex(pass, line, at);
#elif READS == REAL
    return (Complex)(read_real(pass, line, at), 0);
#elif READS == PAIRS
    return (Complex)(read_real(pass, line, 2 * at), read_real(pass, line, 2 * at + 1));
#elif READS == HALF
    const Complex value = read_complex(pass, line, min(at, pass->count - at));
    return (Complex)(value.x, at == 0 ? 0 : 2 * at < pass->count ? value.y * pass->sign : value.y * -pass->sign);
#else
    Complex own = read_complex(pass, line, at), mirror = read_complex(pass, line, pass->count - at);
    own *= (Complex)(HEADROOM, HEADROOM * pass->sign);
    mirror *= (Complex)(HEADROOM, HEADROOM * -pass->sign);
    if (at == 0) own.y = mirror.y = 0;
    return own + mirror + times(own - mirror, half_root(pass, at).yx);
#endif
}

INLINE Complex load(const Pass *pass, const Line *line, const int element) {
    const Index at = $HAS_COLUMNS ? line->column + element * pass->columns : element;
    const Index within = $CHIRPS_FIRST ? min(at, pass->count - 1) : at;
    Complex value = read(pass, line, within);
#if $TWISTS
    global const Complex *twists = pass->twists + element * pass->twist_pitch;
    value = times(value, times(twists[line->fine], twists[line->coarse]));
#else
    value = pass->swaps_first ? value.yx : value;
#endif
#if $CHIRPS_FIRST
    value = times(READS == TANGLED ? value : value * HEADROOM, pass->chirp[within]);
    value = at == within ? value : (Complex)(0);
#endif
    return value;
}

// Between the two transforms of Bluestein's convolution. The second one is an inverse.
INLINE Complex filtered(const Pass *pass, const Index at, const Complex value) {
    return times(value, pass->spectrum[at]).yx;
}

INLINE void store(const Pass *pass, const Line *line, const int element, Complex value) {
    const Index at = $HAS_COLUMNS ? line->first + element * pass->done : element;
#if $FILTERS
    value = filtered(pass, at, value);
#endif
#if $CHIRPS_LAST
    value = times(value.yx, pass->chirp[min(at, pass->count - 1)]);
    if (at >= pass->count) return;
#endif
    value = (pass->swaps_last ? value.yx : value) * pass->scale;
#if WRITES == COMPLEX
    write_complex(pass, line, at, value);
#elif WRITES == REAL
    write_real(pass, line, at, value.x);
#elif WRITES == PAIRS
    write_real(pass, line, 2 * at, value.x);
    write_real(pass, line, 2 * at + 1, value.y);
#elif WRITES == HALF
    if (2 * at < pass->count) write_complex(pass, line, at, (Complex)(value.x, (at ? value.y : 0) * pass->sign));
#endif
}

// Element k of the spectrum of real data, from elements k and -k of the transform of its pairs.
INLINE void store_untangled(const Pass *pass, const Line *line, const Index k, Complex own, Complex mirror) {
    const Complex scale = (Complex)(pass->scale, pass->scale * pass->sign);
    const Complex ends = (Complex)(own.x + own.y, own.x - own.y);
    own *= (Real)0.5f;
    mirror *= (Real)0.5f;
    const Complex odd = times((Complex)(own.y + mirror.y, mirror.x - own.x), half_root(pass, k));
    const Complex value = (Complex)(own.x + mirror.x, own.y - mirror.y) + odd;
    write_complex(pass, line, k, (k ? value : (Complex)(ends.x, 0)) * scale);
    if (k == 0) write_complex(pass, line, pass->count, (Complex)(ends.y, 0) * scale);
}
