// Starts to copy a tile, of whose rows or columns `outers` exist, and of whose depth `deep`. The rest is zeros.
FORCED void copy_tile(
        const TileShape shape, local uchar *tile, global const uchar *from, const long apart,
        const int outers, const int deep) {
    const int lines = shape.along_k ? outers : deep, bytes = (shape.along_k ? deep : outers) * $SIZE;
    const int pieces = shape.line_bytes / shape.piece_bytes;
    const int abreast = pieces < $LOCAL ? pieces : $LOCAL, at_once = $LOCAL / abreast;
    const int line = (uint)get_local_id(0) / abreast, start = (uint)get_local_id(0) % abreast * shape.piece_bytes;
    if (at_once > shape.lines && line >= shape.lines) return;
    const uint to = (uint)(size_t)tile + line * shape.pitch + start;
    from += line * apart + start;
    if (lines >= shape.lines && bytes >= shape.line_bytes) {
        #pragma unroll
        for (int down = 0; down < shape.lines; down += at_once) {
            #pragma unroll
            for (int along = 0; along < shape.line_bytes; along += abreast * shape.piece_bytes) {
                const uint target = to + down * shape.pitch + along;
                global const uchar *source = from + down * apart + along;
                if (shape.piece_bytes == 16)
                    __asm__ volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;" :: "r"(target), "l"(source) : "memory");
                else
                    __asm__ volatile("cp.async.ca.shared.global [%0], [%1], 8;" :: "r"(target), "l"(source) : "memory");
            }
        }
        return;
    }
    #pragma unroll
    for (int down = 0; down < shape.lines; down += at_once) {
        #pragma unroll
        for (int along = 0; along < shape.line_bytes; along += abreast * shape.piece_bytes) {
            const uint target = to + down * shape.pitch + along;
            global const uchar *source = from + down * apart + along;
            const int size = line + down < lines ? clamp(bytes - start - along, 0, shape.piece_bytes) : 0;
            if (shape.piece_bytes == 16)
                __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" :: "r"(target), "l"(source), "r"(size) : "memory");
            else
                __asm__ volatile("cp.async.ca.shared.global [%0], [%1], 8, %2;" :: "r"(target), "l"(source), "r"(size) : "memory");
        }
    }
}

// Adds a warp's share of a tile's products. Each factor comes with the elements between its lines, the number
// of its rows or columns that are left, and the warp's first one. Fragments are loaded a step ahead of their use.
FORCED void multiply_copies(
        $T sums[2 * $DOWN][4 * $ACROSS], local uchar *tiles, const long depth,
        global const uchar *left, const long left_apart, const int rows, const int first_row,
        global const uchar *right, const long right_apart, const int columns, const int first_column) {
    const int tile_k = $STEPS * 32 / $SIZE, left_bytes = LEFT_TILE.lines * LEFT_TILE.pitch;
    const int stage_bytes = left_bytes + RIGHT_TILE.lines * RIGHT_TILE.pitch;
    local const uchar *own_left = tiles + lane_place(LEFT_TILE, first_row);
    local const uchar *own_right = tiles + left_bytes + lane_place(RIGHT_TILE, first_column);
    int written = 0, read = 0;
    long uncopied = depth;
    Fragment a[2][$DOWN], b[2][$ACROSS];

#define COPY_NEXT() \
    if (uncopied > 0) { \
        const int deep = min(uncopied, (long)tile_k); \
        copy_tile(LEFT_TILE, tiles + written, left, left_apart * $SIZE, rows, deep); \
        copy_tile(RIGHT_TILE, tiles + written + left_bytes, right, right_apart * $SIZE, columns, deep); \
    } \
    __asm__ volatile("cp.async.commit_group;" ::: "memory"); \
    left += tile_k * $SIZE * (LEFT_TILE.along_k ? 1 : left_apart); \
    right += tile_k * $SIZE * (RIGHT_TILE.along_k ? 1 : right_apart); \
    uncopied -= tile_k; \
    written = written == ($STAGES - 1) * stage_bytes ? 0 : written + stage_bytes;
#define AWAIT_NEXT() \
    __asm__ volatile("cp.async.wait_group %0;" :: "n"($STAGES - 2) : "memory"); \
    barrier(CLK_LOCAL_MEM_FENCE);
#define LOAD(step) \
    _Pragma("unroll") \
    for (int i = 0; i < $DOWN; i++) a[(step) % 2][i] = load_fragment(LEFT_TILE, own_left + read, i, step); \
    _Pragma("unroll") \
    for (int j = 0; j < $ACROSS; j++) b[(step) % 2][j] = load_fragment(RIGHT_TILE, own_right + read, j, step);

    #pragma unroll 1
    for (int stage = 1; stage < $STAGES; stage++) {
        COPY_NEXT()
    }
    AWAIT_NEXT()
    LOAD(0)
    #pragma unroll 1
    while (uncopied + ($STAGES - 1) * tile_k > 0) {
        #pragma unroll
        for (int step = 0; step < $STEPS; step++) {
            if (step == $STEPS - 1) {
                AWAIT_NEXT()
                read = read == ($STAGES - 1) * stage_bytes ? 0 : read + stage_bytes;
            }
            LOAD((step + 1) % $STEPS)
            #pragma unroll
            for (int i = 0; i < $DOWN; i++) {
                #pragma unroll
                for (int j = 0; j < 2 * $ACROSS; j++)
                    multiply_fragments(
                        sums[2 * i] + 2 * j, sums[2 * i + 1] + 2 * j, a[step % 2][i], b[step % 2][j / 2], j % 2);
            }
            if (step == 0) {
                COPY_NEXT()
            }
        }
    }
}
