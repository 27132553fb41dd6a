// Methods, constructors, operators, bases and unions.
struct Vec {
    int x, y;
    __device__ Vec() : x(1), y(2) {}
    __device__ Vec(int x, int y) : x(x), y(y) {}
    __device__ explicit Vec(int both) : Vec(both, both) { if (both < 0) return; y++; }
    __device__ Vec operator+(const Vec &other) const { return {x + other.x, y + other.y}; }
    __device__ Vec operator-() const { return Vec(-x, -y); }
    __device__ Vec &operator+=(const Vec &other) { x += other.x; y += other.x; return *this; }
    __device__ Vec operator++(int) { Vec old = *this; x++; return old; }
    __device__ int &operator[](int i) { return i ? y : x; }
    __device__ int operator[](int i) const { return i ? y : x; }
    __device__ explicit operator bool() const { return x != y; }
    __device__ static Vec unit() { return Vec(1, 0); }
    static constexpr int SIZE = 2;
    friend __device__ Vec operator*(int k, Vec v) { return Vec(k * v.x, k * v.y); }
};

__global__ void methods(const int *in, int *out) {
    int t = threadIdx.x;
    Vec a(in[t] % 100, t), b, c(t - 9), row[3];
    a += a;
    (a += b) += c;
    a[t & 1] += Vec::SIZE + a.SIZE;
    const Vec d = 3 * -(a + Vec::unit()) + row[2]++;
    out[t] = d[0] * 7 + d[1] + (c ? row[2].x : 50) + (a + b)[1];
}

struct Counted {
    int value, copies = 0;
    int history[3] = {7};
    __device__ Counted(int value) : value(value) {}
    __device__ Counted(const Counted &other) : value(other.value), copies(other.copies + 1) {}
    __device__ Counted &operator=(const Counted &other) { copies += 10; value = other.value; return *this; }
    __device__ ~Counted() {}
};
struct Holder { Counted inner; int list[2]; };
__device__ int copies_of(Counted c) { return c.copies + c.history[0] + c.history[2]; }
__device__ Counted make(int v) { return Counted(v); }
__device__ Counted named(int v) { Counted c(v); c.value++; return c; }

__global__ void copies(const int *in, int *out) {
    Counted a = make(in[threadIdx.x]), b = a;
    b = a;
    Holder one{a, {3, 4}}, other = one;
    out[threadIdx.x] = copies_of(b) * 1000 + copies_of(make(1)) * 100 + other.inner.copies + other.list[1] + (b.value & 1) +
                       10000 * named(2).copies;
}

struct Tag {};
struct Shape { int area; __device__ int twice() const { return 2 * area; } };
struct Colour { int hue; __device__ void shift(int by) { hue += by; } };
struct Square : Tag, Shape, Colour {
    int side;
    __device__ Square(int side) : Shape{side * side}, Colour{5}, side(side) {}
};
template <class Derived> struct Doubler {
    __device__ int doubled() const { return 2 * static_cast<const Derived *>(this)->number; }
};
struct Number : Doubler<Number> { int number; };
__device__ int area_of(const Shape *shape) { return shape->area; }

__global__ void bases(const int *in, int *out) {
    Square square(in[threadIdx.x] & 15);
    square.shift(threadIdx.x);
    Colour sliced = square;
    Number number;
    number.number = 21;
    out[threadIdx.x] = square.twice() + sliced.hue + area_of(&square) + number.doubled();
}

union Bits { float number; unsigned word; unsigned char bytes[4]; };
struct Tagged {
    int tag;
    union { int whole; struct { short low, high; }; };
};
struct Lazy {
    mutable int uses;
    __device__ int use() const { return ++uses; }
};

__global__ void unions(const int *in, int *out) {
    Bits bits = {1.5f}, zero = {};
    bits.bytes[0] = threadIdx.x;
    Tagged tagged = {1, {in[threadIdx.x]}};
    const Lazy lazy = {4};
    lazy.use();
    out[threadIdx.x] = bits.word + zero.word + tagged.high + lazy.use();
}

template <class T, int N> struct Array {
    T items[N];
    __device__ T *begin() { return items; }
    __device__ T *end() { return items + N; }
    __device__ T &operator()(int i) { return items[i]; }
    __device__ constexpr int size() const { return N; }
};
struct Pair { int first; short second; };
__device__ Pair split(int v) { return {v >> 16, short(v)}; }

__global__ void ranges(const int *in, int *out) {
    Array<int, 4> array = {{1, 2}};
    Array<Pair, 2> pairs{};
    int plain[] = {5, 6, 7}, sum = 0;
    for (auto &item : array) item += threadIdx.x;
    for (int item : plain) { sum += item; }
    auto [high, low] = split(in[threadIdx.x]);
    auto &[first, second] = pairs(1);
    first = high, second = low;
    for (const auto &[a, b] : pairs.items) sum += a ^ b;
    out[threadIdx.x] = sum + array(array.size() - 1) + array(0);
}
