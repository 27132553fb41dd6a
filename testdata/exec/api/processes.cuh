#include <sys/wait.h>
#include <thread>
#include <unistd.h>

static void count_to_123() {
    int *number = on_device<int>(1);
    for (int digit : {1, 2, 3}) append<<<1, 1, 0, cudaStreamPerThread>>>(number, digit);
    EXPECT(fetch(number, 1)[0] == 123);
    OK(cudaFree(number));
}

static void in_child(void (*work)()) {
    pid_t child = fork();
    if (child == 0) work(), exit(0);
    int status;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

CASE(threads_share_the_device_but_not_their_errors) {
    FAILS(cudaSetDevice(3), cudaErrorInvalidDevice);
    std::vector<std::thread> threads;
    for (int each = 0; each < 8; each++) {
        threads.emplace_back([] {
            for (int time = 0; time < 20; time++) count_to_123();
            OK(cudaGetLastError());
        });
    }
    for (auto &thread : threads) thread.join();
}

CASE(a_child_has_cuda_only_if_it_was_forked_before_the_start) {
    in_child(count_to_123);
    count_to_123();
    in_child([] { FAILS(cudaDeviceSynchronize(), cudaErrorInitializationError); });
    count_to_123();
}

CASE(fault_in_a_child) {
    in_child([] { store<<<1, 1>>>(nullptr, 0); });
}
