// What the passes of a stable radix sort share. $KEY and $INDEX are unsigned and signed integer types, and
// $CARRIES says whether a $CARGO travels with each key. `counts` is [row][digit][chunk], and `ends` its running sum.

// The bits of a pass's `role`: it reads values, not keys; no cargo is given, so it carries the indices; it is the
// last, and so writes values, or only the cargo if there is one.
#define READS_VALUES 1
#define NUMBERS 2
#define IS_LAST 4

#define KEY_FROM(bits) (role & READS_VALUES ? key_of(bits) : (bits))
#define CARGO_AT(at) (role & NUMBERS ? ($CARGO)(mine * chunk + (at)) : cargo[start + (at)])
#define WRITES_KEYS !($CARRIES && role & IS_LAST)
#define WRITTEN(key) (role & IS_LAST ? bits_of(key) : (key))
