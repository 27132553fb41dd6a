# cmake -B build -DCMAKE_CUDA_COMPILER=kpipe-nvcc && cmake --build build
# kpipe exec --check races -- ctest --test-dir build
cmake_minimum_required(VERSION 3.24)
set(CMAKE_CUDA_ARCHITECTURES 90)
project(reverse LANGUAGES CUDA)
enable_testing()

option(PLANT_RACE "Leave out the kernel's barrier" OFF)

add_executable(reverse_test reverse_test.cu)
target_compile_options(reverse_test PRIVATE -lineinfo)
target_compile_definitions(reverse_test PRIVATE $<$<BOOL:${PLANT_RACE}>:PLANT_RACE>)
add_test(NAME reverse COMMAND reverse_test)
