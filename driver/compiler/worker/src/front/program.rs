//! A CUDA source's device code in full, from the same run of clang that a build makes.

use kpipe_llvm::Context;
use kpipe_protocol::internal::Described;
use kpipe_protocol::{Reply, SourceJob};

use super::{Loaded, load};
use crate::session::Session;

/// Has the shim describe the program in place of the tree.
const PROGRAM: &str = "-plugin-arg-kpipe";

pub fn describe(session: &Session, job: &SourceJob) -> Reply<Described> {
    let mut job = job.clone();
    job.options.tree = true;
    let flags = [PROGRAM, "program", "-fparse-all-comments"];
    job.options.preprocessor.extend(flags.map(str::to_owned));
    let context = Context::default();
    let Loaded {
        tree, diagnostics, ..
    } = load(session, &job, &context)?;
    let json = tree.and_then(|json| String::from_utf8(json).ok());
    Ok(Described {
        json: json.unwrap_or_else(|| "{}".to_owned()),
        diagnostics,
    })
}

/// A tree does, and a program doesn't.
pub fn shows_host_code(job: &SourceJob) -> bool {
    job.options.tree && !job.options.preprocessor.iter().any(|flag| flag == PROGRAM)
}
