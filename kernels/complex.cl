// Complex numbers: x is the real part and y the imaginary. codegen/helpers.py explains the placeholders.

inline int complex_isnan_$T($T a) {
    return a.x != a.x || a.y != a.y;
}

inline int complex_less_$T($T a, $T b) {
    return (a.x < b.x && a.y == a.y && b.y == b.y) || (a.x == b.x && a.y < b.y);
}

inline int complex_less_equal_$T($T a, $T b) {
    return (a.x < b.x && a.y == a.y && b.y == b.y) || (a.x == b.x && a.y <= b.y);
}

inline int complex_greater_$T($T a, $T b) {
    return complex_less_$T(b, a);
}

inline int complex_greater_equal_$T($T a, $T b) {
    return complex_less_equal_$T(b, a);
}

inline $T complex_multiply_$T($T a, $T b) {
    return ($T)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

// Smith's method: dividing by the larger part first keeps the squares from overflowing.
inline $T complex_divide_$T($T a, $T b) {
    if (b.x == 0 && b.y == 0) return a / fabs(b.x);
    if (fabs(b.x) >= fabs(b.y)) {
        const $S ratio = b.y / b.x;
        return ($T)(a.x + a.y * ratio, a.y - a.x * ratio) * (1 / (b.x + b.y * ratio));
    }
    const $S ratio = b.x / b.y;
    return ($T)(a.x * ratio + a.y, a.y * ratio - a.x) * (1 / (b.y + b.x * ratio));
}

inline $S complex_absolute_$T($T a) {
    return hypot(a.x, a.y);
}
