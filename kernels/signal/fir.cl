// Finite impulse responses along the middle axis of a dense [outer][length][inner] array, which is taken to
// have zeros beyond its ends. A work-item makes $ITEMS results that use the same taps, and loads each tap once.

typedef $VALUE value_t;
typedef $VECTOR vector_t;
typedef $INDEX index_t;

#if $WIDTH > 1
#define LOAD(from) vload$WIDTH(0, from)
#define STORE(value, to) vstore$WIDTH(value, 0, to)
#else
#define LOAD(from) (*(from))
#define STORE(value, to) (*(to) = (value))
#endif
