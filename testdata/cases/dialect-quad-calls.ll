; Zig's calls for f128: floor(sqrt(n * n + 7) + 0.5) and a comparison, for n = 3.
; launch: grid=1 block=1
; args: 3
; expect: out = [4, -1]

target triple = "nvptx64-nvidia-cuda"

declare fp128 @__floatsitf(i32)
declare fp128 @__extenddftf2(double)
declare fp128 @__addtf3(fp128, fp128)
declare fp128 @fmaq(fp128, fp128, fp128)
declare fp128 @sqrtq(fp128)
declare fp128 @floorq(fp128)
declare i32 @__fixtfsi(fp128)
declare i32 @__lttf2(fp128, fp128)

define ptx_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  %x = call fp128 @__floatsitf(i32 %n)
  %seven = call fp128 @__floatsitf(i32 7)
  %half = call fp128 @__extenddftf2(double 0.5)
  %sum = call fp128 @fmaq(fp128 %x, fp128 %x, fp128 %seven)
  %root = call fp128 @sqrtq(fp128 %sum)
  %raised = call fp128 @__addtf3(fp128 %root, fp128 %half)
  %whole = call fp128 @floorq(fp128 %raised)
  %v = call i32 @__fixtfsi(fp128 %whole)
  %order = call i32 @__lttf2(fp128 %x, fp128 %root)
  %second = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %v, ptr addrspace(1) %out
  store i32 %order, ptr addrspace(1) %second
  ret void
}
