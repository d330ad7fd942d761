// A work-group transforms $LINES lines of $LENGTH. Each is in the registers of a subgroup of $SUBGROUP work-items,
// who exchange elements through local memory between the stages, the real and the imaginary parts in turn.
#define LENGTH $LENGTH
#define SUBGROUP $SUBGROUP
#define LINES $LINES
#define TILE (LINES * $PITCH)
#define FLAGS ((LINES + 31) / 32)
#define ATTRIBUTES __attribute__((reqd_work_group_size(LINES * SUBGROUP, 1, 1)))
typedef Real Part;
typedef Complex Value;

$BUTTERFLIES

typedef struct {
    uint line, member;
} Seat;

// Neighbours in a work-group touch neighbours in memory: they sit across the lines, or along one.
static inline Seat seat(const int is_across) {
    const uint me = get_local_id(0);
    const Seat found = {is_across ? me % LINES : me / SUBGROUP, is_across ? me / LINES : me % SUBGROUP};
    return found;
}

// In a stage of radix R a work-item holds a few butterflies, and `i` counts their elements.
// If the subgroup does not divide them, some work-items repeat the last one and drop the result.
#define ROUNDS(R) ((LENGTH / R + SUBGROUP - 1) / SUBGROUP)
#define FOR_HELD(R) UNROLLED for (int i = 0; i < ROUNDS(R) * R; i++)
#define NUMBER(who, R) (who.member + i / R * SUBGROUP)
#define IS_OWN(who, R) ((i / R + 1) * SUBGROUP <= LENGTH / R || NUMBER(who, R) < LENGTH / R)
#define BUTTERFLY(who, R) (IS_OWN(who, R) ? NUMBER(who, R) : LENGTH / R - 1)
// The element that a stage takes, which is also the one that the last stage gives.
#define ELEMENT(who, R) (BUTTERFLY(who, R) + i % R * (LENGTH / R))

#define READ(R) FOR_HELD(R) held[i] = load(pass, &from, ELEMENT(reader, R))
#if GUARDS
#define IS_HUGE(who) (flags[who.line / 32] >> who.line % 32 & 1)
#define LOAD(R) \
    if (get_local_id(0) < FLAGS) flags[get_local_id(0)] = 0; \
    barrier(CLK_LOCAL_MEM_FENCE); \
    READ(R); \
    Real peak = 0; \
    FOR_HELD(R) peak = fmax(peak, fmax(fabs(held[i].x), fabs(held[i].y))); \
    if (peak > HUGE_PART) atomic_or(flags + reader.line / 32, 1u << reader.line % 32); \
    barrier(CLK_LOCAL_MEM_FENCE); \
    if (IS_HUGE(reader)) FOR_HELD(R) held[i] *= SHRUNK; \
    if (IS_HUGE(writer)) pass->scale /= SHRUNK
#else
#define LOAD(R) READ(R)
#endif
#define TWIDDLE(R, DONE) \
    FOR_HELD(R) if (i % R) held[i] = times(held[i], pass->roots[i % R * DONE + BUTTERFLY(writer, R) % DONE])
#define BUTTERFLIES(R) FOR_HELD(R) if (i % R == 0) butterfly##R(held + i)
#define FILTER(who, R) FOR_HELD(R) held[i] = filtered(pass, ELEMENT(who, R), held[i])
#define STORE(R) if (to.exists) FOR_HELD(R) if (IS_OWN(writer, R)) store(pass, &to, ELEMENT(writer, R), held[i])

// A GAP after every SPAN elements spreads a stage's results over the banks.
#define SPREAD(at, SPAN, GAP) ((at) + (at) / SPAN * GAP)
#define PUT(part, who, R, DONE, SPAN, GAP) \
    FOR_HELD(R) if (IS_OWN(who, R)) { \
        const uint first = NUMBER(who, R) / DONE * (DONE * R); \
        tile[who.line * $PITCH + SPREAD(first, SPAN, GAP) + NUMBER(who, R) % DONE + i % R * DONE] = held[i].part; \
    } \
    barrier(CLK_LOCAL_MEM_FENCE)
#define TAKE(part, R, SPAN, GAP) \
    FOR_HELD(R) held[i].part = tile[writer.line * $PITCH + (LENGTH / R % SPAN \
        ? SPREAD(ELEMENT(writer, R), SPAN, GAP) \
        : SPREAD(BUTTERFLY(writer, R), SPAN, GAP) + i % R * SPREAD(LENGTH / R, SPAN, GAP))]; \
    barrier(CLK_LOCAL_MEM_FENCE)
#define EXCHANGE(who, R, DONE, NEXT, SPAN, GAP) \
    PUT(x, who, R, DONE, SPAN, GAP); TAKE(x, NEXT, SPAN, GAP); \
    PUT(y, who, R, DONE, SPAN, GAP); TAKE(y, NEXT, SPAN, GAP)

#define MIRROR(R) tile[writer.line * $PITCH + (ELEMENT(writer, R) ? LENGTH - ELEMENT(writer, R) : 0)]
#define STORE_UNTANGLED(R) \
    Real mirrors[ROUNDS(R) * R]; \
    PUT(x, writer, R, (LENGTH / R), LENGTH, 0); \
    FOR_HELD(R) mirrors[i] = MIRROR(R); \
    barrier(CLK_LOCAL_MEM_FENCE); \
    PUT(y, writer, R, (LENGTH / R), LENGTH, 0); \
    if (to.exists) FOR_HELD(R) if (IS_OWN(writer, R)) \
        store_untangled(pass, &to, ELEMENT(writer, R), held[i], (Complex)(mirrors[i], MIRROR(R)))

INLINE void transform(Pass *pass, local Part *tile, local uint *flags, const Index group) {
    const Seat reader = seat($READS_ACROSS), writer = seat($WRITES_ACROSS);
    const Line from = locate(pass, group * LINES + reader.line);
    const Line to = locate(pass, group * LINES + writer.line);
    Value held[$HELD];
    $STAGES
}
