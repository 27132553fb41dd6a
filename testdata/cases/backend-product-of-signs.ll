; The product of three lanes of -1 is -1. Two bits go in after two others that are set.
; launch: grid=1 block=1
; expect: out = [-1, 7]

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out) {
  %zeroes = load <3 x i32>, ptr addrspace(1) %out, align 4
  %true = icmp eq <3 x i32> %zeroes, zeroinitializer
  %signs = sext <3 x i1> %true to <3 x i32>
  %product = call i32 @llvm.vector.reduce.mul(<3 x i32> %signs)
  store i32 %product, ptr addrspace(1) %out
  %set = shufflevector <3 x i1> %true, <3 x i1> poison, <4 x i32> zeroinitializer
  %joined = call <4 x i1> @llvm.vector.insert(<4 x i1> %set, <2 x i1> <i1 1, i1 0>, i64 2)
  %bits = bitcast <4 x i1> %joined to i4
  %word = zext i4 %bits to i32
  %second = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %word, ptr addrspace(1) %second
  ret void
}
