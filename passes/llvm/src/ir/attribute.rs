//! Attributes of functions and calls.

use llvm_sys::core::*;
use llvm_sys::prelude::LLVMAttributeRef;
use llvm_sys::{LLVMAttributeFunctionIndex, LLVMAttributeReturnIndex};

use super::handle::counted_string;
use super::{Call, Function, Handle, Module, Type};

/// What an attribute is attached to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Function,
    Result,
    Param(usize),
}

impl Slot {
    fn raw(self) -> u32 {
        match self {
            Self::Function => LLVMAttributeFunctionIndex,
            Self::Result => LLVMAttributeReturnIndex,
            Self::Param(index) => index as u32 + 1,
        }
    }
}

handle!(Attribute(LLVMAttributeRef));

/// LLVM's number for one of its own attributes, or 0 for a string attribute's name.
fn kind_of(name: &str) -> u32 {
    // SAFETY: pointer and length come from one string.
    unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) }
}

impl<'m> Attribute<'m> {
    forward! {
        fn is_number() -> bool = LLVMIsEnumAttribute;
        fn is_text() -> bool = LLVMIsStringAttribute;
        fn is_type() -> bool = LLVMIsTypeAttribute;
    }

    /// One of LLVM's own that is there or not, such as `convergent`.
    pub fn flag(module: Module<'m>, name: &str) -> Self {
        Self::number(module, name, 0)
    }

    /// As in `align 16`.
    pub fn number(module: Module<'m>, name: &str, value: u64) -> Self {
        assert!(kind_of(name) != 0, "LLVM has no attribute {name}");
        // SAFETY: the kind was just checked.
        Self::wrap(unsafe { LLVMCreateEnumAttribute(module.context(), kind_of(name), value) })
    }

    pub fn byval(module: Module<'m>, ty: Type<'m>) -> Self {
        // SAFETY: `byval` is an attribute that takes a type.
        Self::wrap(unsafe { LLVMCreateTypeAttribute(module.context(), kind_of("byval"), ty.raw()) })
    }

    pub fn text(module: Module<'m>, name: &str, value: &str) -> Self {
        let (name_size, value_size) = (name.len() as u32, value.len() as u32);
        // SAFETY: each pointer and length come from one string, which LLVM copies.
        Self::wrap(unsafe {
            LLVMCreateStringAttribute(
                module.context(),
                name.as_ptr().cast(),
                name_size,
                value.as_ptr().cast(),
                value_size,
            )
        })
    }

    /// As in `align 16`.
    pub fn as_number(self) -> Option<u64> {
        // SAFETY: the kind of attribute was just checked.
        self.is_number()
            .then(|| unsafe { LLVMGetEnumAttributeValue(self.raw()) })
    }

    pub fn as_text(self) -> Option<String> {
        // SAFETY: the kind of attribute was just checked, and LLVM gives the length.
        self.is_text().then(|| unsafe {
            counted_string(|size| LLVMGetStringAttributeValue(self.raw(), size))
        })
    }

    /// As in `byval(T)`.
    pub fn as_type(self) -> Option<Type<'m>> {
        // SAFETY: the kind of attribute was just checked.
        self.is_type()
            .then(|| Type::wrap(unsafe { LLVMGetTypeAttributeValue(self.raw()) }))
    }
}

pub trait Attributed<'m>: Copy {
    fn attribute(self, slot: Slot, name: &str) -> Option<Attribute<'m>>;
    fn add_attribute(self, slot: Slot, attribute: Attribute<'m>);
    fn remove_attribute(self, slot: Slot, name: &str);
    fn attributes(self, slot: Slot) -> Vec<Attribute<'m>>;

    fn has_attribute(self, slot: Slot, name: &str) -> bool {
        self.attribute(slot, name).is_some()
    }

    /// The type in an attribute such as `byval(T)` or `sret(T)`.
    fn attribute_type(self, slot: Slot, name: &str) -> Option<Type<'m>> {
        self.attribute(slot, name)?.as_type()
    }

    fn attribute_text(self, name: &str) -> Option<String> {
        self.attribute(Slot::Function, name)?.as_text()
    }
}

macro_rules! attributed {
    ($owner:ident: $get:ident $get_text:ident $add:ident $remove:ident $remove_text:ident $count:ident $list:ident) => {
        impl<'m> Attributed<'m> for $owner<'m> {
            fn attribute(self, slot: Slot, name: &str) -> Option<Attribute<'m>> {
                // SAFETY: the owner is live, and a slot that it lacks has no attributes.
                Option::wrap(unsafe {
                    match kind_of(name) {
                        0 => $get_text(
                            self.raw(),
                            slot.raw(),
                            name.as_ptr().cast(),
                            name.len() as u32,
                        ),
                        kind => $get(self.raw(), slot.raw(), kind),
                    }
                })
            }

            fn add_attribute(self, slot: Slot, attribute: Attribute<'m>) {
                // SAFETY: owner and attribute are live, in one context.
                unsafe { $add(self.raw(), slot.raw(), attribute.raw()) }
            }

            fn remove_attribute(self, slot: Slot, name: &str) {
                // SAFETY: the owner is live, and removing what is absent does nothing.
                unsafe {
                    match kind_of(name) {
                        0 => $remove_text(
                            self.raw(),
                            slot.raw(),
                            name.as_ptr().cast(),
                            name.len() as u32,
                        ),
                        kind => $remove(self.raw(), slot.raw(), kind),
                    }
                }
            }

            fn attributes(self, slot: Slot) -> Vec<Attribute<'m>> {
                // SAFETY: the vector has room for as many attributes as LLVM counted.
                unsafe {
                    let mut all =
                        vec![std::ptr::null_mut(); $count(self.raw(), slot.raw()) as usize];
                    $list(self.raw(), slot.raw(), all.as_mut_ptr());
                    all.into_iter().map(Attribute::wrap).collect()
                }
            }
        }
    };
}

attributed!(Function: LLVMGetEnumAttributeAtIndex LLVMGetStringAttributeAtIndex LLVMAddAttributeAtIndex
    LLVMRemoveEnumAttributeAtIndex LLVMRemoveStringAttributeAtIndex LLVMGetAttributeCountAtIndex
    LLVMGetAttributesAtIndex);
attributed!(Call: LLVMGetCallSiteEnumAttribute LLVMGetCallSiteStringAttribute LLVMAddCallSiteAttribute
    LLVMRemoveCallSiteEnumAttribute LLVMRemoveCallSiteStringAttribute LLVMGetCallSiteAttributeCount
    LLVMGetCallSiteAttributes);
