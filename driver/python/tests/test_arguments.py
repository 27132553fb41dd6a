"""Each kind of argument, and what is refused."""

from typing import Any

import numpy as np
import pytest

import kpipe

CUDA = """
typedef float real;
struct Particle { float position[3]; int id; double mass; };
struct Span { const float *data; short len; };
__global__ void add(const real *a, real *b) { b[threadIdx.x] += a[threadIdx.x]; }
__global__ void shift(float *a, float *b) { b[0] = 5; a[0] = a[1]; }
__global__ void distance(float *a, float4 *b, long *out) { *out = (float *)b - a + (long)b->x; }
__global__ void scalars(double *out, bool flag, char c, unsigned long long big, float f, float2 v) {
  out[0] = flag; out[1] = c; out[2] = big; out[3] = f; out[4] = v.y;
}
__global__ void weigh(Particle one, const Particle *many, double *out) {
  *out = one.position[2] + one.id + one.mass + many[1].id * many[1].mass;
}
__global__ void last(Span span, float *out) { *out = span.data[span.len - 1]; }
__global__ void gather(float **rows, float *out) { if (float *row = rows[threadIdx.x]) out[threadIdx.x] = row[1]++; }
__global__ void raw(void *bytes) { *(char *)bytes = 1; }
__global__ void greet(int n) { printf("hello %d\\n", n); }
__global__ void race(int *out) { *out = threadIdx.x; }
__device__ __noinline__ int sum_to(int n) { volatile int kept = n; return n ? sum_to(n - 1) + kept : 0; }
__global__ void descend(int *out, int depth) { *out = sum_to(depth); }
"""
OPENCL = """
kernel void reverse(global int *x, local int *kept) {
  kept[get_local_id(0)] = x[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  x[get_global_id(0)] = kept[get_local_size(0) - 1 - get_local_id(0)];
}
kernel void ids(global int *x) { x[get_global_id(0)] = 1; }
kernel void blend(read_only image2d_t from, sampler_t sampler, write_only image2d_t to) {
  write_imagef(to, (int2)(1, 0), read_imagef(from, sampler, (float2)(1.0f, 0.5f)));
}
"""
PARTICLE = np.dtype([("position", np.float32, 3), ("id", np.int32), ("mass", np.float64)], align=True)
ONE: dict[str, Any] = {"grid": 1, "block": 1}


@pytest.fixture(scope="module")
def cuda() -> kpipe.Module:
    return kpipe.compile(CUDA, language="cuda", name="k.cu")


@pytest.fixture(scope="module")
def opencl() -> kpipe.Module:
    return kpipe.compile(OPENCL, language="opencl")


def floats(*values: float) -> Any:
    return np.array(values, np.float32)


def test_views_of_one_array_alias(cuda: kpipe.Module) -> None:
    x = floats(1, 2, 3)
    cuda["shift"].launch(x, x[1:], **ONE)
    assert x.tolist() == [5, 5, 3]
    cuda["add"].launch(x, x, grid=1, block=3)
    assert x.tolist() == [10, 10, 6]
    memory = bytearray(floats(1, 2, 3).tobytes())
    cuda["shift"].launch(np.frombuffer(memory, np.float32, 2), np.frombuffer(memory, np.float32, 2, 4), **ONE)
    assert memory == floats(5, 5, 3).tobytes()


def test_views_keep_their_distance_and_alignment(cuda: kpipe.Module) -> None:
    x, out = np.zeros(16, np.float32), np.zeros(1, np.int64)
    cuda["distance"].launch(x[1:2], x[8:12], out, **ONE)
    assert out[0] == 7


def test_an_overrun_of_a_view_names_its_thread_argument_and_line(cuda: kpipe.Module) -> None:
    y = np.zeros(8, np.float32)
    with pytest.raises(kpipe.LaunchError, match="argument `b`") as caught:
        cuda["add"].launch(np.ones(8, np.float32), y[:4], grid=1, block=5)
    fault = caught.value.diagnostics[0]
    assert (fault.code, fault.block, fault.thread) == ("out-of-bounds", (0, 0, 0), (4, 0, 0))
    assert (fault.file, fault.line) == ("k.cu", 5)
    assert not y.any()


@pytest.mark.parametrize("dtype", ["float64", "float16", "int32", "uint8", ">f4", "object", "U1"])
def test_a_wrong_dtype_is_refused(cuda: kpipe.Module, dtype: str) -> None:
    with pytest.raises(kpipe.LaunchError) as caught:
        cuda["add"].launch(np.zeros(4, dtype), floats(0), **ONE)
    assert caught.value.diagnostics[0].code == "argument-type"


def test_a_void_pointer_takes_any_dtype(cuda: kpipe.Module) -> None:
    x = np.zeros(1, np.int64)
    cuda["raw"].launch(x, **ONE)
    assert x[0] == 1


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ((floats(1),), "takes 2 arguments"),
        ((1.5, floats(1)), "takes an array"),
        (([1.5], floats(1)), "takes an array"),
        (([floats(1)], floats(1)), "list of pointers"),
        (("x", floats(1)), "`str`"),
        ((floats(1, 2, 3)[::2], floats(1)), "gaps"),
        ((floats(1), np.broadcast_to(floats(1), 1)), "read-only"),
    ],
)
def test_wrong_arguments_are_explained(cuda: kpipe.Module, args: tuple[object, ...], words: str) -> None:
    with pytest.raises(kpipe.LaunchError, match=words):
        cuda["add"].launch(*args, **ONE)


@pytest.mark.parametrize(
    "shape",
    [{}, {"grid": 1}, {"grid": 0, "block": 1}, {"grid": -1, "block": 1}, {"grid": (1, 1, 1, 1), "block": 1}]
    + [{"grid": 1, "block": 2000}, {"grid": 2**40, "block": 1}, {"global_size": 6, "local_size": 4}],
)
def test_a_wrong_shape_is_refused(cuda: kpipe.Module, shape: dict[str, Any]) -> None:
    with pytest.raises(kpipe.LaunchError, match="launch-shape"):
        cuda["greet"].launch(1, **shape)


def test_scalars_take_their_parameters_types(cuda: kpipe.Module) -> None:
    out = np.zeros(5)
    cuda["scalars"].launch(out, np.True_, np.int8(-3), 2**63, np.float32(0.5), (1, 2.5), **ONE)
    assert out.tolist() == [1, -3, 2**63, 0.5, 2.5]
    for wrong in 300, 1.5:
        with pytest.raises(kpipe.LaunchError, match="an integer from -128 to 255"):
            cuda["scalars"].launch(out, True, wrong, 0, 0, (0, 0), **ONE)


def test_a_struct_is_a_tuple_or_a_structured_value(cuda: kpipe.Module) -> None:
    many, out = np.array([((1, 2, 3), 4, 5), ((0, 0, 0), 10, 100)], PARTICLE), np.zeros(1)
    for one in many[0], ((1, 2, 3), 4, 5), many[:1].tobytes():
        out[0] = 0
        cuda["weigh"].launch(one, many, out, **ONE)
        assert out[0] == 1012
    swapped = np.zeros(2, [("position", np.float32, 3), ("id", np.float32), ("mass", np.float64)])
    with pytest.raises(kpipe.LaunchError, match="i32 at 12"):
        cuda["weigh"].launch(many[0], swapped, out, **ONE)


def test_pointers_stand_in_structs_and_in_arrays(cuda: kpipe.Module) -> None:
    matrix, out = np.arange(6, dtype=np.float32).reshape(3, 2), floats(0, 0, 0)
    cuda["last"].launch((matrix, 6), out, **ONE)
    assert out[0] == 5
    cuda["gather"].launch([matrix[2], None, matrix[0]], out, grid=1, block=3)
    assert out.tolist() == [5, 0, 1] and matrix[:, 1].tolist() == [2, 3, 6]
    with pytest.raises(kpipe.LaunchError, match=r"`rows\[0\]`.*f32.*float64"):
        cuda["gather"].launch([np.zeros(2)], out, **ONE)


def test_a_buffer_stays_on_its_device_until_it_is_freed(cuda: kpipe.Module) -> None:
    device = kpipe.Device("sim", threads=1)
    with device.upload(floats(1, 2, 3, 4)) as x:
        total = device.zeros(2, np.float32)
        for part in x[:2], x[2:]:
            cuda["add"].launch(part, total, grid=1, block=2)
        assert total.read().tolist() == [4, 6]
        with pytest.raises(kpipe.LaunchError, match="wrong-device"):
            cuda["add"].launch(x, total, device="sim", **ONE)
    with pytest.raises(kpipe.LaunchError, match="freed"):
        cuda["add"].launch(part, total, **ONE)


def test_the_result_has_the_device_and_the_printed_text(cuda: kpipe.Module, capfd: pytest.CaptureFixture[str]) -> None:
    result = cuda["greet"].launch(3, grid=2, block=1, device="sim")
    assert (result.device, result.stdout) == ("sim", "hello 3\n" * 2)
    assert capfd.readouterr() == ("", "")


def test_a_race_is_found_only_where_asked(cuda: kpipe.Module) -> None:
    cuda["race"].launch(np.zeros(1, np.int32), grid=1, block=64)
    with pytest.raises(kpipe.LaunchError, match=r"\[race\]"):
        cuda["race"].launch(np.zeros(1, np.int32), grid=1, block=64, check="races")


def test_deep_recursion_needs_a_larger_stack(cuda: kpipe.Module) -> None:
    out = np.zeros(1, np.int32)
    with pytest.raises(kpipe.LaunchError, match="stack-overflow"):
        cuda["descend"].launch(out, 2000, device="sim", **ONE)
    cuda["descend"].launch(out, 2000, stack=400_000, device="sim", **ONE)
    assert out[0] == 2000 * 2001 // 2


def test_opencl_has_ranges_offsets_and_local_memory(opencl: kpipe.Module) -> None:
    x = np.arange(4, dtype=np.int32)
    opencl["reverse"].launch(x, kpipe.Local(8), global_size=4, local_size=2)
    assert x.tolist() == [1, 0, 3, 2]
    opencl["ids"].launch(x, global_size=2, global_offset=1)
    assert x.tolist() == [1, 1, 1, 2]


def test_an_image_is_an_array_or_has_its_format_given(opencl: kpipe.Module) -> None:
    source, target = floats(0.25, 0.75).reshape(1, 2), np.zeros((1, 2, 4), np.uint8)
    sampler = kpipe.Sampler(filter="linear")
    opencl["blend"].launch(source, sampler, kpipe.Image(target, order="bgra", type="unorm8"), global_size=1)
    assert target.tolist() == [[[0, 0, 0, 0], [0, 0, 128, 255]]]
    with pytest.raises(kpipe.LaunchError, match="image-type"):
        opencl["blend"].launch(source, sampler, target, global_size=1)
