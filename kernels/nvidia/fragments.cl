// The operands of mma.sync. A fragment is a warp's 16 rows or columns of a factor, 32 bytes deep.
#define FORCED static inline __attribute__((always_inline))

// How a factor's tile lies in local memory: in lines along the depth, or across it.
typedef struct {
    bool is_left, along_k;
    int lines, line_bytes, pitch, piece_bytes;
} TileShape;

#define LEFT_TILE ((TileShape)$LEFT)
#define RIGHT_TILE ((TileShape)$RIGHT)

#if $SIZE == 8
typedef struct { double part[2]; } Fragment;
#else
typedef struct { uint part[4]; } Fragment;
#endif

// Where this lane reads, for the fragment that starts at row or column `first`.
FORCED int lane_place(const TileShape shape, const int first) {
    const int lane = get_local_id(0) % 32;
#if $SIZE == 8
    const int outer = first + lane / 4, deep = lane % 4;
    return shape.along_k ? outer * shape.pitch + deep * 8 : deep * shape.pitch + outer * 8;
#else
    // Eight lanes name the lines of each quarter. The order of the quarters is that of mma's registers.
    const int outer = first + 8 * (shape.is_left ? lane / 8 % 2 : lane / 16);
    const int far = shape.is_left ? lane / 16 : lane / 8 % 2;
    return shape.along_k
        ? (outer + lane % 8) * shape.pitch + 16 * far
        : (8 * far + lane % 8) * shape.pitch + outer * 2;
#endif
}

FORCED Fragment load_fragment(const TileShape shape, local const uchar *at, const int block, const int step) {
    at += shape.along_k
        ? 16 * block * shape.pitch + 32 * step
        : 32 / $SIZE * step * shape.pitch + 16 * $SIZE * block;
    Fragment f;
#if $SIZE == 8
    f.part[0] = *(local const double *)at;
    f.part[1] = *(local const double *)(at + (shape.along_k ? 8 * shape.pitch : 64));
#else
    if (shape.along_k)
        __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
            : "=r"(f.part[0]), "=r"(f.part[1]), "=r"(f.part[2]), "=r"(f.part[3]) : "r"((uint)(size_t)at) : "memory");
    else
        __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
            : "=r"(f.part[0]), "=r"(f.part[1]), "=r"(f.part[2]), "=r"(f.part[3]) : "r"((uint)(size_t)at) : "memory");
#endif
    return f;
}

#if $SIZE == 1
#define SUM "+r"
#else
#define SUM "+f"
#endif

// Adds `a` times one half of `b`. A lane has two neighbouring sums in each of two rows, which are 8 apart.
FORCED void multiply_fragments($T *upper, $T *lower, const Fragment a, const Fragment b, const int which) {
#if $SIZE == 8 && $ARCH >= 90
    __asm__ volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+d"(upper[0]), "+d"(upper[1]), "+d"(lower[0]), "+d"(lower[1])
        : "d"(a.part[0]), "d"(a.part[1]), "d"(b.part[which]));
#elif $SIZE == 8
    __asm__ volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(upper[0]), "+d"(upper[1]) : "d"(a.part[0]), "d"(b.part[which]));
    __asm__ volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(lower[0]), "+d"(lower[1]) : "d"(a.part[1]), "d"(b.part[which]));
#else
    __asm__ volatile("mma.sync.aligned.$TYPES {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : SUM(upper[0]), SUM(upper[1]), SUM(lower[0]), SUM(lower[1])
        : "r"(a.part[0]), "r"(a.part[1]), "r"(a.part[2]), "r"(a.part[3]),
          "r"(b.part[2 * which]), "r"(b.part[2 * which + 1]));
#endif
}
