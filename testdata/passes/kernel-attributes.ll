; kpipe's annotations become attributes, and another's stays.
; passes: apply-kernel-attributes

target triple = "nvptx64-nvidia-cuda"

@cluster = private constant [19 x i8] c"kpipe.cluster_dims\00"
@block = private constant [17 x i8] c"kpipe.block_size\00"
@registers = private constant [14 x i8] c"kpipe.maxnreg\00"
@other = private constant [5 x i8] c"mine\00"
@two = private constant { i32 } { i32 2 }
@plane = private constant { i32, i32 } { i32 64, i32 2 }

; CHECK: @llvm.global.annotations = appending global [1 x {{.*}} ptr @a, ptr @other,
@llvm.global.annotations = appending global [6 x { ptr, ptr, ptr, i32, ptr }] [
  { ptr, ptr, ptr, i32, ptr } { ptr @a, ptr @cluster, ptr null, i32 0, ptr null },
  { ptr, ptr, ptr, i32, ptr } { ptr @a, ptr @other, ptr null, i32 0, ptr null },
  { ptr, ptr, ptr, i32, ptr } { ptr @b, ptr @cluster, ptr null, i32 0, ptr @two },
  { ptr, ptr, ptr, i32, ptr } { ptr @b, ptr @block, ptr null, i32 0, ptr @plane },
  { ptr, ptr, ptr, i32, ptr } { ptr @c, ptr @registers, ptr null, i32 0, ptr @two },
  { ptr, ptr, ptr, i32, ptr } { ptr @d, ptr @block, ptr null, i32 0, ptr @two }
], section "llvm.metadata"

define ptx_kernel void @a() { ret void }
define ptx_kernel void @b() { ret void }
define ptx_kernel void @c() { ret void }
define ptx_kernel void @d() { ret void }

; CHECK: #0 = { "nvvm.cluster_dim"="0,0,0" }
; CHECK: #1 = { "nvvm.blocksareclusters" "nvvm.cluster_dim"="2,1,1" "nvvm.reqntid"="64,2,1" }
; CHECK: #2 = { "nvvm.maxnreg"="2" }
; CHECK: #3 = { "nvvm.blocksareclusters" "nvvm.cluster_dim"="1,1,1" "nvvm.reqntid"="2,1,1" }
