// Products by wgmma. Four warps multiply 64 rows of a tile by all its columns, straight from local memory.
// The driver refuses wgmma in source, so such lines are comments, which the runtime uncovers in the PTX.
#define FORCED static inline __attribute__((always_inline))
#define LINE 128
#define TILE_K (LINE / $SIZE)
#define LEFT_BYTES ($ROWS * LINE)
#define STAGE_BYTES (($ROWS + $COLUMNS) * LINE)

// A factor's tile is `side` lines of 128 bytes. They run along the depth, or else across it, in slabs of 64 lines.
// Pieces of 16 bytes change places by the line's number, as wgmma's widest swizzle expects.
// Of the tile's rows or columns `outers` exist, and of its depth `deep`. The rest is zeros.
FORCED void copy_lines(
        const bool along_k, const int side, uint to, global const uchar *from, const long apart,
        const int outers, const int deep) {
    const uint piece = (uint)get_local_id(0) % 8, line = (uint)get_local_id(0) / 8;
    const int at_once = $LOCAL / 8;
    to += line * LINE + (piece ^ line % 8) * 16;
    from += line * apart + piece * 16;
    if (outers >= side && deep >= TILE_K) {
        #pragma unroll
        for (int down = 0; down < side; down += at_once) {
            global const uchar *source = from + (along_k ? down * apart : down % 64 * apart + down / 64 * LINE);
            __asm__ volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;" :: "r"(to + down * LINE), "l"(source) : "memory");
        }
        return;
    }
    #pragma unroll
    for (int down = 0; down < side; down += at_once) {
        global const uchar *source = from + (along_k ? down * apart : down % 64 * apart + down / 64 * LINE);
        const bool exists = along_k ? (int)line + down < outers : (int)line + down % 64 < deep;
        const int bytes = (along_k ? deep : outers - down / 64 * 64) * $SIZE - 16 * (int)piece;
        __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
            :: "r"(to + down * LINE), "l"(source), "r"(exists ? clamp(bytes, 0, 16) : 0) : "memory");
    }
}

// Names 32 bytes of depth. Its fields, in units of 16 bytes: the start, the next slab, and the next eight lines.
FORCED ulong descriptor(const bool along_k, const uint tile, const int step) {
    const uint start = tile + step * (along_k ? 32 : 16 * LINE);
    return (1UL << 62) | (8UL * LINE / 16 << 32) | ((along_k ? 1 : 64 * LINE / 16) << 16 | (start & 0x3ffff) / 16);
}

// Each factor comes with the elements between its lines, and the number of its rows or columns that are left.
// While one stage is multiplied and the next is queued, the others fill.
FORCED void multiply_in_groups(
        $T sums[2][$COLUMNS / 4], local uchar *memory, const long depth,
        global const uchar *left, const long left_apart, const int rows,
        global const uchar *right, const long right_apart, const int columns) {
    const uint tiles = ((uint)(size_t)memory + 1023) & ~1023u, own = (uint)get_local_id(0) / 128 * 64 * LINE;
    uint written = 0, read = 0;
    long uncopied = depth;

#define COPY_NEXT() \
    if (uncopied > 0) { \
        const int deep = min(uncopied, (long)TILE_K); \
        copy_lines($LEFT_ALONG_K, $ROWS, tiles + written, left, left_apart * $SIZE, rows, deep); \
        copy_lines($RIGHT_ALONG_K, $COLUMNS, tiles + written + LEFT_BYTES, right, right_apart * $SIZE, columns, deep); \
    } \
    __asm__ volatile("cp.async.commit_group;" ::: "memory"); \
    left += LINE * ($LEFT_ALONG_K ? 1 : left_apart); \
    right += LINE * ($RIGHT_ALONG_K ? 1 : right_apart); \
    uncopied -= TILE_K; \
    written = written == ($STAGES - 1) * STAGE_BYTES ? 0 : written + STAGE_BYTES;

    #pragma unroll
    for (int stage = 2; stage < $STAGES; stage++) {
        COPY_NEXT()
    }
    #pragma unroll 1
    do {
        __asm__ volatile("cp.async.wait_group %0;" :: "n"($STAGES - 3) : "memory");
        __asm__ volatile("//sm_90a fence.proxy.async.shared::cta;\n" ::: "memory");
        barrier(CLK_LOCAL_MEM_FENCE);
        __asm__ volatile("//sm_90a wgmma.fence.sync.aligned;\n" : $SUMS :: "memory");
        #pragma unroll
        for (int step = 0; step < LINE / 32; step++)
            __asm__ volatile("//sm_90a wgmma.mma_async.sync.aligned.$INSTRUCTION;\n" : $SUMS
                : "l"(descriptor($LEFT_ALONG_K, tiles + read + own, step)),
                  "l"(descriptor($RIGHT_ALONG_K, tiles + read + LEFT_BYTES, step)));
        __asm__ volatile("//sm_90a wgmma.commit_group.sync.aligned;\n" ::: "memory");
        read = read == ($STAGES - 1) * STAGE_BYTES ? 0 : read + STAGE_BYTES;
        COPY_NEXT()
        __asm__ volatile("//sm_90a wgmma.wait_group.sync.aligned 1;\n" ::: "memory");
    } while (uncopied + ($STAGES - 2) * TILE_K > 0);
    __asm__ volatile("//sm_90a wgmma.wait_group.sync.aligned 0;\n" : $SUMS :: "memory");
}
