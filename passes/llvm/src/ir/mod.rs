//! Handles to the parts of a module: the vocabulary that passes are written in.
//!
//! A handle's type proves what kind of object it points to, which is what makes the C API's casts safe.

#[macro_use]
mod handle;

mod attribute;
mod builder;
mod call;
mod constant;
mod function;
mod global;
mod instruction;
mod layout;
mod loops;
mod module;
mod shim;
mod types;
mod value;

pub use attribute::{Attribute, Attributed, Slot};
pub use builder::Builder;
pub use call::{Call, InlineAsm};
pub use constant::Constant;
pub use function::{Block, Convention, Function};
pub use global::{Alias, Global, Variable};
pub(crate) use handle::Handle;
pub use inkwell::module::Linkage;
pub use inkwell::values::InstructionOpcode as Opcode;
pub use inkwell::{AtomicOrdering, AtomicRMWBinOp, FloatPredicate, IntPredicate};
pub use instruction::{Atomic, Instruction};
pub use layout::DataLayout;
pub use loops::{Loop, Unrolling};
pub use module::Module;
pub use types::{FloatKind, FunctionType, Shape, Space, Type};
pub use value::Value;
