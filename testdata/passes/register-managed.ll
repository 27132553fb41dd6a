; The host reads a managed variable where the runtime has put it.
; passes: register-managed

; CHECK: @count = internal global ptr null
@count = internal global i32 undef, section "kpipe.managed"

define i32 @read() {
  ; CHECK: [[AT:%.*]] = call ptr @count.address()
  ; CHECK: load i32, ptr [[AT]]
  %v = load i32, ptr @count
  ret i32 %v
}

define void @start(ptr %handle) {
  ; CHECK: store ptr %handle, ptr @kpipe.module
  ; CHECK: call void @__cudaRegisterManagedVar(ptr %handle, ptr @count)
  call void @__cudaRegisterVar(ptr %handle, ptr @count)
  ret void
}

declare void @__cudaRegisterVar(ptr, ptr)

; CHECK: define internal ptr @count.address()
; CHECK: [[MODULE:%.*]] = load ptr, ptr @kpipe.module
; CHECK: @__cudaInitModule(ptr [[MODULE]])
