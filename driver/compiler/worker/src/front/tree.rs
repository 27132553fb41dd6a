//! A source's syntax tree, from the same run of clang that a build makes.

use kpipe_formats::tree::{Node, Tree};
use kpipe_llvm::Context;
use kpipe_protocol::{Options, Parsed, Reply, SourceJob};

use super::{Loaded, load};
use crate::session::{Session, crash};

pub fn tree(session: &Session, job: &SourceJob) -> Reply<Parsed> {
    let job = SourceJob {
        options: Options {
            tree: true,
            ..job.options.clone()
        },
        ..job.clone()
    };
    let context = Context::default();
    let Loaded {
        tree, diagnostics, ..
    } = load(session, &job, &context)?;
    let mut nodes: Vec<Node> = tree
        .map_or(Ok(Vec::new()), |json| serde_json::from_slice(&json))
        .map_err(|error| crash(format!("the syntax tree can't be read: {error}")))?;
    let source = job.source.name;
    for node in &mut nodes {
        let file = node
            .file
            .as_deref()
            .map(|file| file.trim_start_matches("./"));
        node.file = file
            .filter(|file| *file != source.trim_start_matches("./"))
            .map(str::to_owned);
    }
    Ok(Parsed {
        tree: Tree { source, nodes },
        diagnostics,
    })
}
