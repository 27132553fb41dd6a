//! Takes clang's and nvcc's flags out of the command line of `compile`, `stats`, `ast`, `opt` or `translate`.
//!
//! clap can't describe them (`-std=c++17`, `-cl-mad-enable`), and their order matters. They are handed on
//! as a source's `flags`, so the build checks them as it checks a pipeline file's.

use std::ffi::OsString;

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Failure;
use kpipe_protocol::options::{NextArgument, next_argument};

/// Every flag with one dash is the compiler's, but for these.
const OWN_SHORT: &[&str] = &["-j", "-x", "-h", "-o"];

/// The arguments for clap, and the compiler's flags with each value joined to its flag where it can be.
pub fn split_off(mut args: impl Iterator<Item = OsString>) -> (Vec<OsString>, Vec<OsString>) {
    let (mut own, mut flags): (Vec<_>, _) = (args.next().into_iter().collect(), Vec::new());
    for arg in args.by_ref() {
        let is_command = !arg.as_encoded_bytes().starts_with(b"-");
        own.push(arg);
        if is_command {
            break;
        }
    }
    let is_compile = own.last().is_some_and(|command| {
        ["compile", "stats", "ast", "opt", "translate"]
            .iter()
            .any(|name| command == name)
    });
    let mut args = args.peekable();
    while let Some(arg) = args.next_if(|arg| is_compile && arg != "--") {
        let flag = &*arg.to_string_lossy();
        if !is_compilers(flag) {
            own.push(arg.clone());
            continue;
        }
        let takes = next_argument(flag).unwrap_or(NextArgument::NotItsValue);
        let value = args.next_if(|next| match takes {
            NextArgument::NotItsValue => false,
            NextArgument::Operand | NextArgument::Setting => {
                !next.as_encoded_bytes().starts_with(b"-")
            }
            NextArgument::OtherToolsFlag => true,
        });
        let joined = |between: &str, value| [arg.clone(), value].join(between.as_ref());
        match value {
            Some(value) if takes != NextArgument::Operand => flags.push(joined("=", value)),
            Some(value) if flag.len() == 2 => flags.push(joined("", value)),
            Some(value) => flags.extend([arg.clone(), value]),
            None if flag == "-arch" || flag.starts_with("-arch=") => {
                own.push(format!("-{flag}").into())
            }
            None => flags.push(arg.clone()),
        }
    }
    own.extend(args);
    (own, flags)
}

pub fn as_text(flags: Vec<OsString>) -> Result<Vec<String>, Failure> {
    let flags: Result<_, _> = flags.into_iter().map(OsString::into_string).collect();
    flags.map_err(|flag| {
        Failure::usage(Code::BadFlag.error(format!("the flag {flag:?} is not UTF-8")))
    })
}

fn is_compilers(arg: &str) -> bool {
    if arg.starts_with("--") {
        next_argument(arg.split_once('=').map_or(arg, |(name, _)| name)).is_some()
    } else {
        arg.starts_with('-') && arg != "-" && !OWN_SHORT.iter().any(|own| arg.starts_with(own))
    }
}

#[cfg(test)]
mod tests {
    fn split(line: &str) -> (String, String) {
        let (own, flags) = super::split_off(line.split(' ').map(Into::into));
        (
            own.join(" ".as_ref()).into_string().unwrap(),
            flags.join(" ".as_ref()).into_string().unwrap(),
        )
    }

    #[test]
    fn flags_keep_their_order_and_their_values() {
        let (own, flags) =
            split("kpipe --json compile -D A=1 a.cu -UA -j2 --fmad false -arch=sm_90 -O2 -- -b.cu");
        assert_eq!(own, "kpipe --json compile a.cu -j2 --arch=sm_90 -- -b.cu");
        assert_eq!(flags, "-DA=1 -UA --fmad=false -O2");
    }

    #[test]
    fn a_flag_for_the_host_compiler_stays_with_it() {
        assert_eq!(
            split("kpipe compile -Xcompiler -O0 a.cu").1,
            "-Xcompiler=-O0"
        );
    }

    #[test]
    fn every_setting_may_have_its_value_apart() {
        let (own, flags) =
            split("kpipe compile --ftz true -rdc true --use_fast_math a.cu --resource-usage");
        assert_eq!(own, "kpipe compile a.cu");
        assert_eq!(
            flags,
            "--ftz=true -rdc=true --use_fast_math --resource-usage"
        );
    }

    #[test]
    fn other_commands_keep_everything() {
        assert_eq!(
            split("kpipe run compile -DX"),
            ("kpipe run compile -DX".to_owned(), String::new())
        );
    }
}
