//! The code of every diagnostic. A test holds the tables of `docs/diagnostics.md` to this list.

use std::fmt;
use std::str::FromStr;

macro_rules! codes {
    ($($variant:ident $name:literal,)*) => {
        /// What kind of thing a diagnostic is about. Its name is stable.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Code { $($variant,)* }

        impl Code {
            pub const ALL: &[Code] = &[$(Code::$variant,)*];

            /// As reports spell it, such as `out-of-bounds`.
            pub const fn name(self) -> &'static str {
                match self { $(Code::$variant => $name,)* }
            }
        }
    };
}

codes! {
    // Command line and files
    Usage "usage",
    BadFlag "bad-flag",
    BadPasses "bad-passes",
    MissingFile "missing-file",
    UnreadableFile "unreadable-file",
    WriteFailed "write-failed",
    OverwritesInput "overwrites-input",
    FileExists "file-exists",
    BuiltFolder "built-folder",
    NewerFormat "newer-format",
    ChangedFile "changed-file",
    StaleBuild "stale-build",
    Baseline "baseline",
    Cache "cache",
    Io "io",
    Interrupted "interrupted",
    Cancelled "cancelled",

    // Tools and devices
    MissingTool "missing-tool",
    Setup "setup",
    NoDevice "no-device",
    OldDriver "old-driver",
    NeedsGpu "needs-gpu",

    // The pipeline file
    PipelineFile "pipeline-file",
    TomlSyntax "toml-syntax",
    UnknownKey "unknown-key",
    MissingKey "missing-key",
    DuplicateKey "duplicate-key",
    ConflictingKeys "conflicting-keys",
    BadValue "bad-value",
    UnknownLanguage "unknown-language",
    UnknownBuffer "unknown-buffer",
    BadDataFile "bad-data-file",
    WrongLength "wrong-length",

    // Building
    SourceError "source-error",
    SourceWarning "source-warning",
    NoKernels "no-kernels",
    ShadowedHeader "shadowed-header",
    BadInstantiation "bad-instantiation",
    Llvm "llvm",
    CallMismatch "call-mismatch",
    KernelCalled "kernel-called",
    AddressSpace "address-space",
    GenericAddressSpace "generic-address-space",
    ConstantWrite "constant-write",
    Initializer "initializer",
    AsmEscape "asm-escape",
    AsmRegister "asm-register",
    AsmOperand "asm-operand",
    WarpSync "warp-sync",
    ExactArch "exact-arch",
    InvalidAsm "invalid-asm",
    InvalidPtx "invalid-ptx",
    InvalidIr "invalid-ir",
    NeedsNewerGpu "needs-newer-gpu",
    NeedsNewerTools "needs-newer-tools",
    Printf "printf",
    UndefinedFunction "undefined-function",
    UndefinedVariable "undefined-variable",
    UndefinedBehaviour "undefined-behaviour",
    ForeignTarget "foreign-target",
    Unsupported "unsupported",
    OverLimit "over-limit",
    Killed "killed",
    Crash "crash",
    Ptxas "ptxas",

    // Before a launch
    UnknownKernel "unknown-kernel",
    AmbiguousKernel "ambiguous-kernel",
    NotBuilt "not-built",
    NoCode "no-code",
    WrongArchitecture "wrong-architecture",
    ArgumentCount "argument-count",
    ArgumentType "argument-type",
    WrongDevice "wrong-device",
    LaunchShape "launch-shape",
    SharedLimit "shared-limit",
    StackLimit "stack-limit",
    RegisterLimit "register-limit",
    UnknownVariable "unknown-variable",
    VariableType "variable-type",
    VariableSize "variable-size",
    ParameterSize "parameter-size",
    LoadFailed "load-failed",
    InvalidLaunch "invalid-launch",
    OutOfMemory "out-of-memory",

    // During and after a launch
    OutOfBounds "out-of-bounds",
    Misaligned "misaligned",
    WrongSpace "wrong-space",
    Barrier "barrier",
    SyncMask "sync-mask",
    StepLimit "step-limit",
    StackOverflow "stack-overflow",
    BadCall "bad-call",
    BadBranch "bad-branch",
    BadFree "bad-free",
    Assert "assert",
    Trap "trap",
    ImageType "image-type",
    ImageSampler "image-sampler",
    Race "race",
    Uninitialized "uninitialized",
    DivergentBarrier "divergent-barrier",
    GpuError "gpu-error",
    WrongResult "wrong-result",
    DeviceDifference "device-difference",
    Leak "leak",
    StaticRuntime "static-runtime",
    ProgramFailed "program-failed",

    // Translation
    Untranslatable "untranslatable",
    TranslationCaveat "translation-caveat",
    TranslationDiffers "translation-differs",

    // Bisection
    Git "git",
    UnknownRevision "unknown-revision",
    BisectEnds "bisect-ends",
    Inconclusive "inconclusive",
    NoCulprit "no-culprit",
    NotReducible "not-reducible",
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no diagnostic has the code `{0}`")]
#[non_exhaustive]
pub struct UnknownCode(pub String);

impl FromStr for Code {
    type Err = UnknownCode;

    fn from_str(name: &str) -> Result<Self, UnknownCode> {
        let found = Self::ALL.iter().find(|code| code.name() == name);
        found.copied().ok_or_else(|| UnknownCode(name.to_owned()))
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
