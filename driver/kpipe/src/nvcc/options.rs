//! nvcc's options, and what each means to kpipe.

use super::command_line::Phase;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    Phase(Phase),
    /// `-dc` and `-dw`: compiles, with or without relocatable device code.
    CompileWithRdc(bool),
    Rdc,
    Output,
    OutputFolder,
    Language,
    Arch,
    Code,
    Gencode,
    /// A list with commas, each of which the preprocessor gets after this flag.
    Preprocessor(&'static str),
    /// A source's flags have it too, under its short name.
    Device,
    DeviceDebug,
    /// The host's compiler has it too, under its short name.
    Host,
    ForHostCompiler,
    ForLinker,
    ForPtxas,
    /// A list with commas, each of which the linker gets after this flag.
    Linked(&'static str),
    Shared,
    HostCompiler,
    Runtime,
    DefaultStream,
    ResourceUsage,
    /// `-M` and its kin: whether the rule has the system's headers, and whether the compiling goes on.
    Rule {
        with_system: bool,
        compiles: bool,
    },
    RuleFile,
    RuleTarget,
    PhonyHeaders,
    OptionsFile,
    ForwardUnknown,
    NoDeviceLink,
    Verbose,
    Inquiry(Inquiry),
    WithoutEffect,
    Unsupported,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Inquiry {
    Help,
    Version,
    RealArchs,
    VirtualArchs,
}

#[derive(Clone, Copy)]
pub struct Known {
    /// Without its dash.
    pub short: &'static str,
    pub has_value: bool,
    pub meaning: Meaning,
}

const fn rule(with_system: bool, compiles: bool) -> Meaning {
    Meaning::Rule {
        with_system,
        compiles,
    }
}

/// Each name is `short` or `short/long`, and ends in `=` if it has a value.
const OPTIONS: &[(&str, Meaning)] = &[
    ("ptx", Meaning::Phase(Phase::Ptx)),
    ("cubin", Meaning::Phase(Phase::Cubin)),
    ("fatbin", Meaning::Phase(Phase::FatBinary)),
    ("c/compile", Meaning::Phase(Phase::Object)),
    ("dlink/device-link", Meaning::Phase(Phase::DeviceLink)),
    ("link", Meaning::Phase(Phase::Program)),
    ("lib", Meaning::Phase(Phase::Archive)),
    ("dc/device-c", Meaning::CompileWithRdc(true)),
    ("dw/device-w", Meaning::CompileWithRdc(false)),
    ("rdc/relocatable-device-code=", Meaning::Rdc),
    ("o/output-file=", Meaning::Output),
    ("odir/output-directory=", Meaning::OutputFolder),
    ("x=", Meaning::Language),
    ("arch/gpu-architecture=", Meaning::Arch),
    ("code/gpu-code=", Meaning::Code),
    ("gencode/generate-code=", Meaning::Gencode),
    ("D/define-macro=", Meaning::Preprocessor("-D")),
    ("U/undefine-macro=", Meaning::Preprocessor("-U")),
    ("I/include-path=", Meaning::Preprocessor("-I")),
    ("isystem/system-include=", Meaning::Preprocessor("-isystem")),
    ("include/pre-include=", Meaning::Preprocessor("-include")),
    (
        "std= ftz= prec-div= prec-sqrt= fmad= maxrregcount= mllvm= use_fast_math lineinfo/generate-line-info \
         expt-relaxed-constexpr extended-lambda expt-extended-lambda w/disable-warnings \
         Wno-deprecated-declarations",
        Meaning::Device,
    ),
    ("G/device-debug", Meaning::DeviceDebug),
    ("O/optimize= g/debug pg/profile", Meaning::Host),
    ("Xcompiler/compiler-options=", Meaning::ForHostCompiler),
    ("Xlinker/linker-options=", Meaning::ForLinker),
    ("Xptxas/ptxas-options=", Meaning::ForPtxas),
    ("l/library=", Meaning::Linked("-l")),
    ("L/library-path=", Meaning::Linked("-L")),
    ("shared", Meaning::Shared),
    ("ccbin/compiler-bindir=", Meaning::HostCompiler),
    ("cudart=", Meaning::Runtime),
    ("default-stream=", Meaning::DefaultStream),
    ("res-usage/resource-usage", Meaning::ResourceUsage),
    ("M/generate-dependencies", rule(true, false)),
    ("MM/generate-nonsystem-dependencies", rule(false, false)),
    ("MD/generate-dependencies-with-compile", rule(true, true)),
    (
        "MMD/generate-nonsystem-dependencies-with-compile",
        rule(false, true),
    ),
    ("MF/dependency-output=", Meaning::RuleFile),
    ("MT/dependency-target-name=", Meaning::RuleTarget),
    ("MP/generate-dependency-targets", Meaning::PhonyHeaders),
    ("optf/options-file=", Meaning::OptionsFile),
    (
        "forward-unknown-to-host-compiler forward-unknown-to-host-linker forward-unknown-opts",
        Meaning::ForwardUnknown,
    ),
    ("nodlink/no-device-link", Meaning::NoDeviceLink),
    ("v/verbose", Meaning::Verbose),
    ("h/help", Meaning::Inquiry(Inquiry::Help)),
    ("V/version", Meaning::Inquiry(Inquiry::Version)),
    (
        "code-ls/list-gpu-code",
        Meaning::Inquiry(Inquiry::RealArchs),
    ),
    (
        "arch-ls/list-gpu-arch",
        Meaning::Inquiry(Inquiry::VirtualArchs),
    ),
    // They concern nvcc's own warnings, its scratch files, or how fast it is.
    (
        "m64 m/machine= t/threads= allow-unsupported-compiler cudadevrt= Xcudafe= Xcicc= Xfatbin= Xnvlink/nvlink-options= \
         Werror= Wreorder Wdefault-stream-launch Wmissing-launch-bounds Wext-lambda-captures-this \
         Wno-deprecated-gpu-targets diag-error= diag-suppress= diag-warn= err-no/display-error-number \
         no-err-no/no-display-error-number brief-diag/brief-diagnostics= ftemplate-backtrace-limit= \
         ftemplate-depth= keep keep-dir= save-temps objtemp/objdir-as-tempdir split-compile= \
         split-compile-extended= Ofc/Ofast-compile= jobserver dopt= restrict extra-device-vectorization \
         src-in-ptx/source-in-ptx no-compress compress-mode= frandom-seed= static-global-template-stub= \
         device-entity-has-hidden-visibility= use-local-env noprof/dont-use-profile jtd/jump-table-density=",
        Meaning::WithoutEffect,
    ),
    (
        "cuda optix-ir ltoir E/preprocess run run-args= dlto/dlink-time-opt lto gen-opt-lto e/entries= dryrun \
         r/relocatable-link ewp/extensible-whole-program keep-device-functions sanitize= clean/clean-targets",
        Meaning::Unsupported,
    ),
];

fn all() -> impl Iterator<Item = (Known, &'static str)> {
    OPTIONS.iter().flat_map(|&(names, meaning)| {
        names.split(' ').map(move |spelling| {
            let names = spelling.trim_end_matches('=');
            let (short, long) = names.split_once('/').unwrap_or((names, names));
            let known = Known {
                short,
                has_value: names != spelling,
                meaning,
            };
            (known, long)
        })
    })
}

/// The option that an argument starts with, and the value that is joined to it.
pub fn find(argument: &str) -> Option<(Known, Option<&str>)> {
    let bare = argument.trim_start_matches('-');
    let (name, value) = match bare.split_once('=') {
        Some((name, value)) => (name, Some(value)),
        None => (bare, None),
    };
    if let Some((known, _)) = all().find(|(known, long)| [known.short, long].contains(&name)) {
        return Some((known, value)).filter(|_| known.has_value || value.is_none());
    }
    // As in `-O3` and `-DN=4`. The others would claim `-march=native`, or a slip in `-lineinfo`.
    let (letter, value) = argument.strip_prefix('-')?.split_at_checked(1)?;
    let may_join = match letter {
        "D" | "U" | "I" | "L" | "O" | "o" => true,
        "l" => kpipe_formats::text::nearest(argument, ["-lineinfo"]).is_none(),
        "t" => value.parse::<u32>().is_ok(),
        _ => false,
    };
    let (known, _) = all().find(|(known, _)| may_join && known.short == letter)?;
    Some((known, Some(value)))
}

pub fn nearest(argument: &str) -> Option<&'static str> {
    let name = argument.trim_start_matches('-').split('=').next()?;
    kpipe_formats::text::nearest(name, all().flat_map(|(known, long)| [known.short, long]))
}
