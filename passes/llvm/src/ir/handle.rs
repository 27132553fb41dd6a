//! How handles and plain values cross into the C API and back.

use std::ffi::c_char;

/// Something that the C API takes or returns as `Raw`. Only this crate wraps a raw value, and only one
/// that LLVM has just given it as that kind of object.
pub(crate) trait Handle: Sized {
    type Raw;

    fn raw(self) -> Self::Raw;
    fn wrap(raw: Self::Raw) -> Self;
}

impl<P, H: Handle<Raw = *mut P>> Handle for Option<H> {
    type Raw = *mut P;

    fn raw(self) -> *mut P {
        self.map_or(std::ptr::null_mut(), H::raw)
    }

    fn wrap(raw: *mut P) -> Self {
        (!raw.is_null()).then(|| H::wrap(raw))
    }
}

impl Handle for bool {
    type Raw = llvm_sys::prelude::LLVMBool;

    fn raw(self) -> Self::Raw {
        self.into()
    }

    fn wrap(raw: Self::Raw) -> Self {
        raw != 0
    }
}

macro_rules! converted {
    ($($rust:ty => $raw:ty),* $(,)?) => {$(
        impl Handle for $rust {
            type Raw = $raw;

            fn raw(self) -> $raw {
                self.into()
            }

            fn wrap(raw: $raw) -> Self {
                raw.into()
            }
        }
    )*};
}

converted! {
    () => (),
    u32 => u32,
    u64 => u64,
    super::Opcode => llvm_sys::LLVMOpcode,
    super::Linkage => llvm_sys::LLVMLinkage,
    super::AtomicOrdering => llvm_sys::LLVMAtomicOrdering,
    super::AtomicRMWBinOp => llvm_sys::LLVMAtomicRMWBinOp,
    super::FloatPredicate => llvm_sys::LLVMRealPredicate,
    super::IntPredicate => llvm_sys::LLVMIntPredicate,
}

/// Defines a handle type, which dereferences to the handle of its base class if it has one.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident($raw:ty) $(: $base:ident)?) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        #[repr(transparent)]
        pub struct $name<'m>($raw, std::marker::PhantomData<&'m ()>);

        impl $crate::ir::Handle for $name<'_> {
            type Raw = $raw;

            fn raw(self) -> $raw {
                self.0
            }

            fn wrap(raw: $raw) -> Self {
                Self(raw, std::marker::PhantomData)
            }
        }

        $(impl<'m> std::ops::Deref for $name<'m> {
            type Target = $base<'m>;

            fn deref(&self) -> &$base<'m> {
                // SAFETY: both are transparent wrappers of the same pointer, to a class and its base.
                unsafe { &*std::ptr::from_ref(self).cast() }
            }
        })?
    };
}

/// Defines methods that are one C function each, which holds for any object of the handle's kind.
macro_rules! forward {
    ($($(#[$doc:meta])* $vis:vis fn $name:ident($($arg:ident: $ty:ty),*) $(-> $ret:ty)? = $c:path;)*) => {$(
        $(#[$doc])*
        $vis fn $name(self, $($arg: $ty),*) $(-> $ret)? {
            use $crate::ir::Handle;
            // SAFETY: the handles are live, and their types are the classes that the function casts to.
            Handle::wrap(unsafe { $c(self.raw(), $($arg.raw()),*) })
        }
    )*};
}

/// Copies the string that a C function returns together with its length.
///
/// # Safety
/// `get` returns null, or a pointer to as many bytes as it writes to its argument.
pub(crate) unsafe fn counted_string<N: Default + TryInto<usize>>(
    get: impl FnOnce(&mut N) -> *const c_char,
) -> String {
    let mut size = N::default();
    let data = get(&mut size);
    // SAFETY: the caller's promise.
    String::from_utf8_lossy(unsafe { crate::ffi::borrow(data, size.try_into().unwrap_or(0)) })
        .into_owned()
}

/// Copies and frees a string that LLVM allocated.
///
/// # Safety
/// `message` is a C string that is to be freed with `LLVMDisposeMessage`.
pub(crate) unsafe fn take_message(message: *mut c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe {
        let text = std::ffi::CStr::from_ptr(message)
            .to_string_lossy()
            .into_owned();
        llvm_sys::core::LLVMDisposeMessage(message);
        text
    }
}

pub(crate) fn raw_list<H: Handle + Copy>(handles: &[H]) -> Vec<H::Raw> {
    handles.iter().map(|handle| handle.raw()).collect()
}

/// Walks a linked list up front, so that the caller may edit it on the way.
pub(crate) fn chain<H: Copy>(first: Option<H>, next: impl Fn(H) -> Option<H>) -> Vec<H> {
    std::iter::successors(first, |&item| next(item)).collect()
}
