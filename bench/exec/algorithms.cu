// Runs the device-wide algorithm of Thrust or CUB that is named, and compares it with the C++ library's.
#include <algorithm>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <numeric>
#include <random>
#include <string>
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <vector>

// Many tiles, and a last one that is not full.
constexpr int COUNT = 100003;

struct IsEven {
    __host__ __device__ bool operator()(int value) const { return value % 2 == 0; }
};

// Thrust sorts by radix unless the order is the program's own.
struct Ascends {
    __host__ __device__ bool operator()(int a, int b) const { return a < b; }
};

// CUB's calls are made twice: to learn the size of their scratch memory, and to work.
template <class Call> void with_scratch(Call call) {
    size_t bytes = 0;
    if (call(nullptr, bytes)) exit(2);
    thrust::device_vector<char> scratch(bytes);
    if (call(scratch.data().get(), bytes) || cudaDeviceSynchronize()) exit(2);
}

int main(int, char **arguments) {
    std::string name = arguments[1], job = name.substr(name.find('-') + 1);
    std::mt19937 random(1);
    std::vector<int> values(COUNT);
    for (int &value : values) value = int(random() % 20001) - 10000;

    thrust::device_vector<int> in = values, out(COUNT), kept(1);
    int *from = in.data().get(), *to = out.data().get(), count = COUNT;
    if (name == "thrust-sort") {
        out = in;
        thrust::sort(out.begin(), out.end());
        thrust::sort(in.begin(), in.end(), Ascends());
        if (in != out) return puts("error: the two sorts differ");
    } else if (name == "thrust-scan") {
        thrust::inclusive_scan(in.begin(), in.end(), out.begin());
    } else if (name == "thrust-reduce") {
        out[0] = thrust::reduce(in.begin(), in.end()), count = 1;
    } else if (name == "thrust-select") {
        count = thrust::copy_if(in.begin(), in.end(), out.begin(), IsEven()) - out.begin();
    } else if (name == "cub-sort") {
        with_scratch([&](void *at, size_t &size) { return cub::DeviceRadixSort::SortKeys(at, size, from, to, COUNT); });
    } else if (name == "cub-scan") {
        with_scratch([&](void *at, size_t &size) { return cub::DeviceScan::InclusiveSum(at, size, from, to, COUNT); });
    } else if (name == "cub-reduce") {
        with_scratch([&](void *at, size_t &size) { return cub::DeviceReduce::Sum(at, size, from, to, COUNT); });
        count = 1;
    } else if (name == "cub-select") {
        with_scratch([&](void *at, size_t &size) {
            return cub::DeviceSelect::If(at, size, from, to, kept.data().get(), COUNT, IsEven());
        });
        count = kept[0];
    }
    std::vector<int> result(count);
    thrust::copy_n(out.begin(), count, result.begin());

    if (job == "sort") std::sort(values.begin(), values.end());
    if (job == "scan") std::partial_sum(values.begin(), values.end(), values.begin());
    if (job == "reduce") values = {std::accumulate(values.begin(), values.end(), 0)};
    if (job == "select") values.erase(std::stable_partition(values.begin(), values.end(), IsEven()), values.end());
    if (result != values) return puts("error: the result differs from the host's");
}
