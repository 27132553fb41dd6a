// What the cases share. Each expected status is the one that CUDA's API reference gives.
#pragma once
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#define EXPECT(condition) \
    ((condition) ? (void)0 : (printf("%s:%d: not so: %s\n", __FILE__, __LINE__, #condition), exit(9)))
#define FAILS(call, status) expect_status((call), (status), #call, __FILE__, __LINE__)
#define OK(call) FAILS(call, 0)

inline void expect_status(int got, int expected, const char *call, const char *file, int line) {
    if (got != expected) {
        printf("%s:%d: %s gave %d, not %d\n", file, line, call, got, expected);
        exit(9);
    }
}

inline std::map<std::string, void (*)()> &cases() {
    static std::map<std::string, void (*)()> all;
    return all;
}

#define CASE(name)                                          \
    static void name();                                     \
    static const bool has_##name = (cases()[#name] = name); \
    static void name()

template <class T> T *on_device(size_t count) {
    T *pointer;
    OK(cudaMalloc(&pointer, count * sizeof(T)));
    OK(cudaMemset(pointer, 0, count * sizeof(T)));
    return pointer;
}

template <class T> std::vector<T> fetch(const T *pointer, size_t count) {
    std::vector<T> values(count);
    OK(cudaMemcpy(values.data(), pointer, count * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
}

// Appends a decimal digit, so that a result shows the order of the launches that made it.
__global__ void append(int *number, int digit) { *number = *number * 10 + digit; }

__global__ void add_index(int *values) { values[threadIdx.x] += threadIdx.x; }
