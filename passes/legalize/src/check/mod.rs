//! The checks before emission: what the back end or ptxas would abort on becomes a located error.

pub mod tensor_maps;
pub mod undefined;
pub mod unsupported;
