// `launch BLOCKS COUNT` prints the microseconds of one launch. `memory MB` allocates and fills so much, and prints the
// peak megabytes of this process and of kpipe together.
#include <chrono>
#include <cstdio>
#include <fstream>
#include <string>
#include <unistd.h>

#include "cost_kernel.cuh"

static double peak_megabytes(pid_t process) {
    std::ifstream status("/proc/" + std::to_string(process) + "/status");
    std::string word;
    while (status >> word && word != "VmHWM:") {}
    double kibibytes;
    status >> kibibytes;
    return kibibytes * 1024 / 1e6;
}

int main(int, char **arguments) {
    int *values, size = atoi(arguments[2]);
    if (std::string(arguments[1]) == "memory") {
        for (int part = 0; part < 10; part++) {
            if (cudaMalloc(&values, size * 100000ul) || cudaMemset(values, 1, size * 100000ul)) return 1;
            count_up<<<256, 256>>>(values);
        }
        printf("%f\n", peak_megabytes(getpid()) + peak_megabytes(getppid()));
        return cudaDeviceSynchronize();
    }
    int count = atoi(arguments[3]), first;
    if (cudaMalloc(&values, size * 1024) || cudaMemset(values, 0, size * 1024)) return 1;
    count_up<<<size, 256>>>(values);
    auto start = std::chrono::steady_clock::now();
    for (int launch = 0; launch < count; launch++) {
        count_up<<<size, 256>>>(values);
        cudaDeviceSynchronize();
    }
    printf("%f\n", std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / count);
    return cudaMemcpy(&first, values, 4, cudaMemcpyDeviceToHost) || first != count + 1;
}
