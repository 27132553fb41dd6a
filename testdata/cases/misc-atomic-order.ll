; Two threads each write a value, then do an acq_rel increment; the later one must see the other's
; value.
; launch: grid=1 block=2
; ptx has: st.global
; ptx has: fence.release.sys
; ptx has: atom.global.add
; ptx has: fence.acquire.sys
; ptx has: ld.global
; expect: out = [1, 77]
; stock: no diagnostic; a plain atom.global.add with no ordering and no fence. A run may still give the right values, so check the PTX too

target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
@ticket = addrspace(1) global i32 0, align 4
@box = addrspace(1) global [2 x i32] zeroinitializer, align 4
define ptx_kernel void @k(ptr addrspace(1) %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %mine = getelementptr [2 x i32], ptr addrspace(1) @box, i32 0, i32 %t
  store i32 77, ptr addrspace(1) %mine
  %n = atomicrmw add ptr addrspace(1) @ticket, i32 1 acq_rel
  %last = icmp eq i32 %n, 1
  br i1 %last, label %read, label %done
read:
  %o = xor i32 %t, 1
  %theirs = getelementptr [2 x i32], ptr addrspace(1) @box, i32 0, i32 %o
  %x = load i32, ptr addrspace(1) %theirs
  store i32 %n, ptr addrspace(1) %out
  %second = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %x, ptr addrspace(1) %second
  br label %done
done:
  ret void
}
