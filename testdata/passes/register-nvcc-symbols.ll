; The host names a static kernel as the device's module does.
; passes: register-nvcc-symbols

@name = private constant [11 x i8] c"_ZL4fillPi\00"
; CHECK: @symbol = private constant [10 x i8] c"_Z4fillPi\00"

define void @start(ptr %handle, ptr %stub) {
  ; CHECK: @__cudaRegisterFunction(ptr %handle, ptr %stub, ptr @symbol, ptr @symbol)
  call void @__cudaRegisterFunction(ptr %handle, ptr %stub, ptr @name, ptr @name)
  ret void
}

declare void @__cudaRegisterFunction(ptr, ptr, ptr, ptr)
