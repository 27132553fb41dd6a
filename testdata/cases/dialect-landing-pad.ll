; A call has a landing pad, as in rustc's and clang's x86 IR. Nothing can throw, so the pad is dead.
; launch: grid=1 block=1
; expect: out = [3]

target triple = "nvptx64-nvidia-cuda"

declare i32 @rust_eh_personality(...)
declare void @drop_in_place(ptr addrspace(1))

define internal i32 @three() noinline {
  ret i32 3
}

define ptx_kernel void @k(ptr addrspace(1) %out) personality ptr @rust_eh_personality {
  %v = invoke i32 @three() to label %done unwind label %clean_up
done:
  store i32 %v, ptr addrspace(1) %out
  ret void
clean_up:
  %thrown = landingpad { ptr, i32 } cleanup
  call void @drop_in_place(ptr addrspace(1) %out)
  resume { ptr, i32 } %thrown
}
