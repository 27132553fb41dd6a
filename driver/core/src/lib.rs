//! The types that all of kpipe shares. Nothing here reads a file or the environment.
//!
//! | Modules | Hold | Import |
//! |---|---|---|
//! | [`arch`], [`code`], [`element`], [`fp8`], [`launch`], [`source`], [`text`], [`view`] | Names and numbers | Nothing |
//! | [`diagnostic`], [`image`] | Errors; pixels | Those above |
//! | [`signature`] | A kernel's parameters | Those above |
//! | [`unit`] | What a build makes | Those above |

pub mod arch;
pub mod code;
pub mod diagnostic;
pub mod element;
pub mod fp8;
pub mod image;
pub mod launch;
pub mod signature;
pub mod source;
pub mod text;
pub mod unit;
pub mod view;
