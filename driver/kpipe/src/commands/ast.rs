//! `kpipe ast`: prints a source's syntax tree.

use std::path::PathBuf;

use kpipe_formats::arch::Arch;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Blame, Diagnostic, Failure};
use kpipe_formats::tree::{Node, Tree};
use kpipe_protocol::Parsed;
use kpipe_protocol::names::KernelFilter;

use crate::building;
use crate::flags::{self, LanguageFlag};
use crate::output::Console;

#[derive(clap::Args)]
#[command(after_help = super::compile::COMPILER_FLAGS)]
pub struct Args {
    /// An OpenCL or CUDA source
    file: PathBuf,
    /// Only the kernels whose name matches, and what they refer to; may be repeated
    #[arg(long = "kernel", value_name = "GLOB")]
    kernels: Vec<String>,
    /// The architecture that the source's macros see
    #[arg(long, default_value_t = Arch::DEFAULT)]
    arch: Arch,
    #[command(flatten)]
    language: LanguageFlag,
}

pub fn run(args: &Args, compiler_flags: &[String], console: &mut Console) -> Result<(), Failure> {
    let source = building::source(&args.file, &args.language, compiler_flags, console)?;
    let root = building::current_folder()?;
    let Parsed {
        mut tree,
        mut diagnostics,
    } = console
        .compile(|compiler| compiler.syntax_tree(&root, &source, args.arch, &args.kernels))?;
    diagnostics.retain(|remark| !remark.is(Code::NoKernels));
    let is_whole = !diagnostics.iter().any(Diagnostic::is_error);
    console.diagnose(Blame::Kernel, diagnostics);
    if !args.kernels.is_empty() {
        tree = narrow(tree, &args.kernels, is_whole)?;
    }
    console.page(|| render(&tree));
    console.report.ast = Some(tree);
    Ok(())
}

/// Only a tree that `is_whole` shows that a glob matches nothing.
fn narrow(tree: Tree, globs: &[String], is_whole: bool) -> Result<Tree, Failure> {
    // clang puts a space after each comma of a template's arguments, and a user may not.
    let squeeze = |name: &str| name.replace(' ', "");
    let globs: Vec<_> = globs.iter().map(|glob| squeeze(glob)).collect();
    let mut kernels: Vec<_> = tree
        .kernels()
        .filter_map(|kernel| Some((kernel.id, squeeze(kernel.name.as_deref()?))))
        .collect();
    if is_whole {
        let names: Vec<_> = kernels.iter().map(|(_, name)| name.as_str()).collect();
        flags::check_kernel_globs(&globs, &names)?;
    }
    let filter = KernelFilter::new(&globs);
    kernels.retain(|(_, name)| filter.accepts(name));
    Ok(tree.narrowed(kernels.into_iter().map(|(id, _)| id).collect()))
}

fn render(tree: &Tree) -> String {
    let (mut text, mut depths) = (String::new(), Vec::<usize>::new());
    for node in &tree.nodes {
        let depth = node.parent.map_or(0, |parent| depths[parent] + 1);
        depths.push(depth);
        text += &"  ".repeat(depth);
        text += &(describe(node, tree) + "\n");
    }
    text
}

fn describe(node: &Node, tree: &Tree) -> String {
    let place = |node: &Node| {
        let file = node
            .file
            .as_ref()
            .map(|file| format!("{file}:"))
            .unwrap_or_default();
        format!("{file}{}:{}", node.line, node.column)
    };
    let parts = [
        Some(node.kind.clone()),
        node.role.map(|role| format!("[{}]", role.name())),
        node.instance.then(|| "[instance]".to_owned()),
        node.name
            .clone()
            .or(node.operator.clone())
            .or(node.value.clone()),
        node.ty.as_ref().map(|ty| format!("'{ty}'")),
        node.address_space
            .map(|space| format!("in {}", space.name())),
        Some(format!(
            "<{} bytes {}..{}>",
            place(node),
            node.start,
            node.end
        )),
        node.declaration
            .map(|id| format!("-> {}", place(&tree.nodes[id]))),
        node.macro_body
            .as_ref()
            .map(|name| format!("from macro {name}")),
        node.macro_argument
            .as_ref()
            .map(|name| format!("in an argument of macro {name}")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}
