//! The codes that the passes reported in the first release, for programs that match on them.

macro_rules! codes {
    ($($variant:ident,)*) => {
        /// Some of [`kpipe_core::code::Code`], which is what the passes report.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Code { $($variant,)* }

        impl Code {
            pub const ALL: &[Code] = &[$(Code::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Code::$variant => kpipe_core::code::Code::$variant.name(),)* }
            }
        }
    };
}

codes! {
    CallMismatch,
    KernelCalled,
    AddressSpace,
    ConstantWrite,
    Initializer,
    Printf,
    UndefinedBehaviour,
    AsmEscape,
    AsmRegister,
    AsmOperand,
    WarpSync,
    ForeignTarget,
    UndefinedFunction,
    UndefinedVariable,
    NeedsNewerGpu,
    Unsupported,
}
