// A $FORMAT matrix times vectors. The matrix lies in lines of blocks, which are decoded a unit at a time.
$FUSED
#define FORCED static inline __attribute__((always_inline))
#define BLOCK_BYTES $BLOCK_BYTES
#define PARTS (1 << $PART_BITS)  // the units of a block
#define BLOCK_OF(unit) ((unit) >> $PART_BITS)

// The scales of a line, unless its blocks hold them: one for all, for each stretch, or for each weight.
#define SAME 0
#define BLOCKS 1
#define EACH 2

// A unit consists of runs of weights. These are the places of its first weight in the block, and from there
// of its weight n.
#define SPREAD(n) (((n) & -$SPACING) * ($UNIT / $RUN) + ((n) & ($SPACING - 1)))
#define FIRST(unit) SPREAD(((unit) & (PARTS - 1)) * $RUN)
#define PLACE(n) ((n) / $RUN * $SPACING + (n) % $RUN)

#define AT(type, offset) (*(global const type *)(bytes + (offset)))

// PoCL's vload_half takes a dozen instructions and a branch, where x86 has one instruction.
#if defined(POCL_DEVICE_ADDRESS_BITS) && defined(__F16C__)
#undef vload_half
#define vload_half(at, pointer) __builtin_load_halff((pointer) + (at))
#endif

// A CPU does not foresee a walk through several short lines at once. PoCL's `prefetch` does nothing.
#if defined(POCL_DEVICE_ADDRESS_BITS) && $IS_CPU
#define FETCH(pointer) \
    for (int byte = 0; byte < BLOCK_BYTES; byte += 64) __builtin_prefetch((pointer) + byte)
#else
#define FETCH(pointer)
#endif

#if $IS_CPU
typedef int Zero;  // the units that subtract floats are busy converting
#define LOOSE(type) typedef type __attribute__((aligned(1))) loose_##type;
LOOSE(uchar) LOOSE(ushort) LOOSE(int) LOOSE(uchar4) LOOSE(uchar8) LOOSE(char8)
// The levels of eight codes. With AVX2 one instruction looks them up.
#if $HAS_LEVELS && defined(POCL_DEVICE_ADDRESS_BITS) && defined(__AVX2__)
typedef char char32 __attribute__((vector_size(32)));
#define LEVEL(codes, portable) (__builtin_astype( \
    __builtin_ia32_pshufb256((char32){$LEVELS, $LEVELS}, __builtin_astype(codes << 24, char32)), int8) >> 24)
#else
#define LEVEL(codes, portable) portable
#endif
#else
typedef float Zero;
// The `width` bits of a word from the bit `at` on, less `zero`. They become a float without a conversion, which
// is slow on GPUs: they are put into the mantissa of a power of two in which they count as an integer, and that
// power is subtracted. An instruction can mask and merge at once, but takes only one literal. So the power is
// an argument, and the compiler must not know the mask of MERGED, or it makes two literals of it.
#define POWER(at) (line.power * (1.0f / (1 << at)))
#define FLOAT(word, at, width, zero) \
    (as_float((word & ((1u << width) - 1) << at) | as_uint(POWER(at))) - (POWER(at) + (zero)))
#define MERGED(low, high, mask) ((high) ^ ((low ^ (high)) & (mask + (as_uint(line.power) & 1))))
#endif

typedef struct {
    global const uchar *codes;
    global const $SCALE *scales;
    global const $ZERO *zeros;
#if $HAS_LEVELS && !$IS_CPU
    local const float *levels;
#endif
    long length;
    float scale, zero, power;
    // The low bits of the offset of the codes. Without it the struct would end in padding, which Mesa miscopies.
    int phase;
} Line;

// Along the lines each vector has a sum, and x points to the unit's part of the first. Across them each weight
// of the unit has a sum, and x is the line's element of the vector.
#if $ALONG && !$IS_CPU
typedef float Sum;
#else
typedef float8 Sum;
#endif
#if $ALONG
typedef global const float *Input;
#else
typedef float Input;
#endif

// Adds the terms of the weights that share a scale, from the unit's weight `start` on.
FORCED void add_group(
        Sum *sums, const Line line, Input x, const int block, const int start, const float8 *weights,
        const float scale, const float offset) {
    Sum sum = 0, total = 0;
    #pragma unroll
    for (int n = 0; n < $SHARED / 8; n++) {
        const int own = start + n * 8;
        float8 w = weights[n];
#if $SCALES == EACH
        const int at = block * ($UNIT / 8) + n;
        if ($HAS_ZEROS) w -= convert_float8(((global const ${ZERO}8 *)line.zeros)[at]);
        w *= $READ_SCALES;
#endif
#if !$ALONG
        sums[own / 8] += $HAS_OFFSETS ? (w * scale + offset) * x : w * (scale * x);
#elif $VECTORS > 1
        w = $HAS_OFFSETS ? w * scale + offset : w * scale;
        #pragma unroll
        for (int v = 0; v < $VECTORS; v++) sums[v] += w * *(global const float8 *)(x + v * line.length + own);
#elif $IS_SPLIT
        global const float8 *pair = (global const float8 *)(x + (own & -16));
        const float8 v = n % 2 ? (float8)(pair[0].odd, pair[1].odd) : (float8)(pair[0].even, pair[1].even);
        sum = n ? sum + w * v : w * v;
#elif $IS_CPU
        const float8 v = *(global const float8 *)(x + own);
        if ($HAS_OFFSETS) w = w * scale + offset;
        sum = n ? sum + w * v : w * v;
#else
        const float8 v = (float8)(*(global const float4 *)(x + PLACE(own)), *(global const float4 *)(x + PLACE(own + 4)));
        sum = (n ? sum + w.s0 * v.s0 : w.s0 * v.s0) + w.s1 * v.s1 + w.s2 * v.s2 + w.s3 * v.s3
            + w.s4 * v.s4 + w.s5 * v.s5 + w.s6 * v.s6 + w.s7 * v.s7;
        total = (n ? total + v.s0 : v.s0) + v.s1 + v.s2 + v.s3 + v.s4 + v.s5 + v.s6 + v.s7;
#endif
    }
#if $ALONG && $VECTORS == 1 && $IS_CPU && $HAS_OFFSETS
    *sums += sum;
#elif $ALONG && $VECTORS == 1
    *sums += scale * sum;
    if ($HAS_OFFSETS) *sums += offset * total;  // the lines of a group share the work on the total
#endif
}

// Adds the terms of the unit that starts at the weight `first` of the block `block + ahead`. The rounds of an
// unrolled loop differ only in the constant `ahead`, so they share their addresses.
FORCED void add_unit(Sum *sums, const Line line, Input x, const int block, const int ahead, const int first) {
    global const uchar *bytes = line.codes + block * BLOCK_BYTES + ahead * BLOCK_BYTES;
    const int at = $SCALES == BLOCKS ? (block + ahead) >> $BLOCK_BITS : 0;
    const Zero zero = ($HAS_ZEROS & ($SCALES != EACH)) ? (Zero)line.zeros[at] : $IS_CENTRED ? 0 : (Zero)line.zero;
    const float scale = $SCALES == EACH ? 1 : $HAS_SCALES ? $READ_SCALE : line.scale;
    float8 weights[$SHARED / 8];
    $DECODE
}

// Line `top + i`, or the last. So many lines in a row have the same scales, which are then loaded only once.
#define AT_MOST_LAST(line) (long)((line) < lines ? (line) : lines - 1)
#define TABLE(top, i) (table_first + (AT_MOST_LAST(top + (i) / $SHARING * $SHARING) >> line_bits) * table_pitch)
#define LINE_AT(at, table) \
    ((Line){codes + (at), scales + (table), zeros + (table), LEVELS length, scale, zero, power, (at) & 2})
#define LINE(top, i) LINE_AT(start + AT_MOST_LAST(top + i) * pitch, TABLE(top, i))

#if $HAS_LEVELS && !$IS_CPU
#define LEVELS levels,
constant float all_levels[] = {$LEVELS};
#else
#define LEVELS
#endif

#if $ALONG
FORCED void add_units(
        Sum *sums, const Line *own, const long pitch, Input vector, const int block, const int ahead, const int first) {
    Input x = vector + (block * $BLOCK + first) + ahead * $BLOCK;
    #pragma unroll $UNROLLED
    for (int i = 0; i < $ITEMS; i++) {
        FETCH(own[i].codes + block * BLOCK_BYTES + 2 * $ITEMS * pitch);
        add_unit(sums + i * $VECTORS, own[i], x, block, ahead, first);
    }
}

__attribute__((reqd_work_group_size($LOCAL, 1, 1)))
#endif
kernel void quantized_product(
        global const float *vector, global const uchar *codes, global const $SCALE *scales,
        global const $ZERO *zeros, global float *products, const long start, const long pitch,
        const long table_first, const long table_pitch, const int line_bits, const float scale,
        const float zero, const float power, const int lines, const int length, const int vectors,
        const int chunk$FUSED_PARAMETERS) {
    const int units = length / $UNIT, me = $IS_CPU ? 0 : get_local_id(0);
#if $HAS_LEVELS && !$IS_CPU
    // Work-items that read different places of constant memory would take turns.
    local float levels[16];
    for (int n = me; n < 16; n += get_local_size(0)) levels[n] = all_levels[n];
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
#if $ALONG
    // A group sums along a few lines, which share the loads of the vectors. The last vectors may overlap others.
    const int top = get_group_id(0) * $ITEMS, wanted = get_group_id(1) * $VECTORS;
    const int lead = $VECTORS == 1 || wanted + $VECTORS <= vectors ? wanted : vectors - $VECTORS;
    vector += (long)lead * length;
    Line own[$ITEMS];
    Sum sums[$ITEMS * $VECTORS];
    #pragma unroll
    for (int i = 0; i < $ITEMS; i++) own[i] = LINE(top, i);
    #pragma unroll
    for (int i = 0; i < $ITEMS * $VECTORS; i++) sums[i] = 0;
    // A work-item keeps to one part of the blocks, so its places in them are found once.
#define OWN_FIRST FIRST($LOCAL % PARTS ? unit : me)
    int unit = me;
    #pragma unroll 1
    for (; unit + ($ROUNDS - 1) * $LOCAL < units; unit += $ROUNDS * $LOCAL) {
        #pragma unroll
        for (int n = 0; n < $ROUNDS; n++) add_units(sums, own, pitch, vector, BLOCK_OF(unit), n * $LOCAL / PARTS, OWN_FIRST);
    }
    #pragma unroll 1
    for (; $ROUNDS > 1 && unit < units; unit += $LOCAL) add_units(sums, own, pitch, vector, BLOCK_OF(unit), 0, OWN_FIRST);
#if $IS_CPU
    float board[$VECTORS][$ITEMS];
    #pragma unroll
    for (int i = 0; i < $ITEMS * $VECTORS; i++) {
        const float4 halves = sums[i].lo + sums[i].hi;
        board[i % $VECTORS][i / $VECTORS] = (halves.x + halves.z) + (halves.y + halves.w);
    }
#define TOTAL(v, i) board[v][i]
#else
    local float board[$ITEMS][$LOCAL];
    #pragma unroll
    for (int i = 0; i < $ITEMS; i++) board[i][me] = sums[i];
    for (int apart = $LOCAL / 2; apart > 1; apart /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < apart)
            for (int i = 0; i < $ITEMS; i++) board[i][me] += board[i][me + apart];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#define TOTAL(v, i) ($LOCAL > 1 ? board[i][0] + board[i][$LOCAL > 1] : board[i][0])
#endif
    for (int v = wanted - lead; v < $VECTORS; v++) {
        for (int i = me; i < $ITEMS && top + i < lines; i += $LOCAL) {
            const long at = (long)(lead + v) * lines + top + i;
            const float sum = TOTAL(v, i);
            $STORE;
        }
    }
#else
    // A work-item sums a strip of units across a chunk of the lines.
    const int left = get_global_id(0) * $STRIP;
    if (left >= units) return;
    const int count = $STRIP == 1 || left + $STRIP <= units ? $STRIP : units - left;
    int top = get_group_id(2) * chunk;
    const int end = top + chunk < lines ? top + chunk : lines;
    vector += (long)get_group_id(1) * lines;
    Sum sums[$STRIP][$UNIT / 8];
    for (int n = 0; n < count; n++) {
        #pragma unroll
        for (int k = 0; k < $UNIT / 8; k++) sums[n][k] = 0;
    }
#define ADD(n, line, x) add_unit(sums[n], line, x, BLOCK_OF(left + n), 0, FIRST(left + n))
    #pragma unroll 1
    for (; top + $ITEMS <= end; top += $ITEMS) {
        const long at = start + top * pitch, table = TABLE(top, 0);
        for (int n = 0; n < count; n++) {
            #pragma unroll $UNROLLED
            for (int i = 0; i < $ITEMS; i++) {
                FETCH(codes + at + (i + $ITEMS) * pitch + (left + n) * BLOCK_BYTES);
                ADD(n, LINE_AT(at + i * pitch, table + i / $SHARING * table_pitch), vector[top + i]);
            }
        }
    }
    #pragma unroll 1
    for (; top < end; top++)
        for (int n = 0; n < count; n++) ADD(n, LINE(top, 0), vector[top]);
    products += ((long)get_group_id(2) * get_num_groups(1) + get_group_id(1)) * length;
    for (int n = 0; n < count; n++) {
        global float *own = products + BLOCK_OF(left + n) * $BLOCK + FIRST(left + n);
        #pragma unroll
        for (int k = 0; k < $UNIT / 8; k++) {
            *(global float4 *)(own + PLACE(k * 8)) = sums[n][k].lo;
            *(global float4 *)(own + PLACE(k * 8 + 4)) = sums[n][k].hi;
        }
    }
#endif
}
