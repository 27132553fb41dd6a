; As clang writes it for NVPTX: only the metadata tells images and samplers from pointers.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @copy(ptr addrspace(1) %from, ptr addrspace(4) %sampler, ptr addrspace(1) %to)
    !kernel_arg_access_qual !0 !kernel_arg_type !1 !kernel_arg_base_type !2 {
  %colour = call <4 x float> @_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_f(
      ptr addrspace(1) %from, ptr addrspace(4) %sampler, <2 x float> <float 1.0, float 0.5>)
  call void @_Z12write_imagef14ocl_image2d_woDv2_iDv4_f(ptr addrspace(1) %to, <2 x i32> zeroinitializer, <4 x float> %colour)
  ret void
}

declare <4 x float> @_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_f(ptr addrspace(1), ptr addrspace(4), <2 x float>)
declare void @_Z12write_imagef14ocl_image2d_woDv2_iDv4_f(ptr addrspace(1), <2 x i32>, <4 x float>)

!0 = !{!"read_only", !"none", !"write_only"}
!1 = !{!"picture", !"sampler_t", !"image2d_t"}
!2 = !{!"image2d_t", !"sampler_t", !"image2d_t"}
