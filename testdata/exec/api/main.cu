// Runs the case that is named, or lists them all. One file, so that it is compiled once.
#include "check.h"

#include "driver.cuh"
#include "errors.cuh"
#include "faults.cuh"
#include "graphs.cuh"
#include "launches.cuh"
#include "memory.cuh"
#include "processes.cuh"
#include "streams.cuh"
#include "textures.cuh"

int main(int count, char **arguments) {
    if (count > 1) {
        cases().at(arguments[1])();
        return 0;
    }
    for (const auto &each : cases()) puts(each.first.c_str());
}
