//! What the OpenCL front end and the OpenCL platform agree on.

use kpipe_formats::source::Stage;
use serde::{Deserialize, Serialize};

/// The extensions that work.
pub const EXTENSIONS: &[&str] = &[
    "cl_khr_3d_image_writes",
    "cl_khr_byte_addressable_store",
    "cl_khr_depth_images",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
];

/// More that work, which clang offers only from OpenCL C 2.0 on.
pub const SUB_GROUP_EXTENSIONS: &[&str] = &[
    "cl_khr_subgroups",
    "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_clustered_reduce",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_non_uniform_arithmetic",
    "cl_khr_subgroup_non_uniform_vote",
    "cl_khr_subgroup_rotate",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
];

/// OpenCL C 3.0's optional features that work.
pub const FEATURES: &[&str] = &[
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
];

/// What a host may ask of a kernel before it is built.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KernelFacts {
    pub params: Vec<ParamFacts>,
    /// As in `reqd_work_group_size(8,8,1) vec_type_hint(float4)`.
    pub attributes: String,
    /// Of the `local` variables that it reaches.
    pub local_bytes: u64,
    /// Whether the local size must divide the global size.
    pub is_uniform: bool,
    /// The last stage that could still find it wrong, if it has inline asm, say, or calls a function that
    /// nothing has defined yet.
    pub judged_by: Option<Stage>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ParamFacts {
    pub space: AddressSpace,
    /// Without qualifiers, as in `uint*`.
    pub type_name: String,
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AddressSpace {
    Private,
    Global,
    Constant,
    Local,
}

/// What a host may ask of a program of OpenCL kernels.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ProgramFacts {
    /// By entry.
    pub kernels: Vec<(String, KernelFacts)>,
    /// Of the variables in global memory.
    pub variable_bytes: u64,
}

impl ProgramFacts {
    /// What [`super::Recorded::declared`] lists it under, as JSON. No entry has this name.
    pub const KEY: &str = "<opencl>";
}
