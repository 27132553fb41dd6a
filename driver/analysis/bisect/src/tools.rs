//! Finds the first bad ptxas, program of LLVM's, or build of kpipe, in a list.

use std::path::{Path, PathBuf};
use std::process::Command;

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Blame, Failure};
use kpipe_formats::text::decode;
use kpipe_tools::Toolkit;

use crate::process;
use crate::search::{self, Finding, Judge, Observer};
use crate::step::{LLVM_VARIABLES, Runner, Steps};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Ptxas,
    Kpipe,
}

#[derive(Clone, Debug)]
pub struct Tool {
    pub kind: Kind,
    pub path: PathBuf,
}

/// What a program takes the place of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    Kpipe,
    Clang,
    Opt,
    Llc,
    Ptxas,
}

impl Role {
    pub const NAMES: [(&str, Self); 5] = [
        ("ptxas", Self::Ptxas),
        ("kpipe", Self::Kpipe),
        ("llc", Self::Llc),
        ("opt", Self::Opt),
        ("clang", Self::Clang),
    ];
}

struct Candidate {
    steps: Steps,
    version: String,
}

/// `tools` are in order, the oldest first.
pub fn bisect(
    runner: &Runner,
    pipeline: &Path,
    tools: &[Tool],
    observer: Observer,
) -> Result<Finding, Failure> {
    let with_role = |tool: &Tool| match tool.kind {
        Kind::Ptxas => (Role::Ptxas, tool.path.clone()),
        Kind::Kpipe => (Role::Kpipe, tool.path.clone()),
    };
    let tools: Vec<_> = tools.iter().map(with_role).collect();
    bisect_with(&runner.into(), pipeline, &tools, observer)
}

pub fn bisect_with(
    steps: &Steps,
    pipeline: &Path,
    tools: &[(Role, PathBuf)],
    observer: Observer,
) -> Result<Finding, Failure> {
    if tools.len() < 2 || tools.iter().any(|tool| tool.0 != tools[0].0) {
        let error = Code::Usage.error("`--tool` must be given at least twice, and all of one NAME");
        return Err(Failure::usage(error.help(
            "list them oldest first: `--tool ptxas=OLD --tool ptxas=NEW`",
        )));
    }
    let paths = || tools.iter().map(|(_, path)| path.as_path());
    let of_llvm = |variable| {
        paths()
            .map(|path| program_of_llvm(steps, path, variable))
            .collect()
    };
    let [clang, opt, llc] = LLVM_VARIABLES;
    let candidates: Result<Vec<_>, _> = match tools[0].0 {
        Role::Ptxas => assemblers(steps, paths()),
        Role::Kpipe => paths().map(|path| build_of_kpipe(steps, path)).collect(),
        Role::Clang => of_llvm(clang),
        Role::Opt => of_llvm(opt),
        Role::Llc => of_llvm(llc),
    };
    let candidates = candidates?;
    let named = |index: usize| {
        let path = tools[index].1.display();
        (
            path.to_string(),
            format!("`{path}` ({})", candidates[index].version),
        )
    };
    let test = |index: usize| candidates[index].steps.run(pipeline);

    let last = tools.len() - 1;
    let newest = test(last)?.unless(Blame::Missing)?;
    let judge = Judge::of_bad_end(
        &newest,
        &format!("the last tool, {},", named(last).1),
        steps.runner.limit,
    )?;
    // The search starts from the oldest that reads the IR.
    let (mut first, mut oldest) = (0, test(0)?.unless(Blame::Usage)?);
    while first + 1 < last && oldest.has_unreadable_ir() {
        judge.report(&oldest, named(first), None, observer);
        first += 1;
        oldest = test(first)?.unless(Blame::Usage)?;
    }
    let judge = judge.with_good_end(&oldest, &format!("the first tool, {},", named(first).1))?;
    judge.report(&newest, named(last), None, observer);
    judge.report(&oldest, named(first), None, observer);

    let found = search::first_bad(last - first, |offset, left| {
        let index = first + offset;
        Ok(judge.report(&test(index)?, named(index), Some(left), observer))
    })?;
    let index = first + found.end();
    if found.start() != found.end() {
        return Ok(Finding::Among(
            found.map(|offset| named(first + offset)).collect(),
        ));
    }
    let (path, title) = named(index);
    let fields = [
        ("tool", path),
        ("version", candidates[index].version.clone()),
    ];
    Ok(Finding::culprit(
        fields,
        format!("The first bad tool is {title}."),
    ))
}

/// As a shell would find it, and absolute, since steps run in other folders.
fn locate(tool: &Path) -> Result<PathBuf, Failure> {
    let folders = std::env::var_os("PATH")
        .filter(|_| tool.components().count() == 1)
        .unwrap_or_default();
    let on_path = std::env::split_paths(&folders).map(|folder| folder.join(tool));
    let found = [tool.to_owned()]
        .into_iter()
        .chain(on_path)
        .find(|path| path.is_file());
    found
        .and_then(|path| std::path::absolute(path).ok())
        .ok_or_else(|| {
            let message = format!(
                "`--tool` names `{}`, which is not a program",
                tool.display()
            );
            Failure::missing(Code::MissingTool.error(message))
        })
}

/// All get the same PTX, at the version that the oldest accepts.
fn assemblers<'t>(
    steps: &Steps,
    tools: impl Iterator<Item = &'t Path>,
) -> Result<Vec<Candidate>, Failure> {
    let base = Toolkit::find_unchanged()?;
    let toolkits = tools.map(|tool| {
        Ok(Toolkit {
            ptxas: locate(tool)?,
            ..base.clone()
        })
    });
    let toolkits = toolkits.collect::<Result<Vec<_>, Failure>>()?;
    let versions = toolkits
        .iter()
        .map(kpipe_build::ptx_version)
        .collect::<Result<Vec<_>, _>>()?;
    let oldest = versions
        .iter()
        .min()
        .map(|ptx| format!("{}.{}", ptx.major, ptx.minor))
        .unwrap_or_default();
    let steps = steps.with_env(kpipe_build::PTX_VERSION_VARIABLE, oldest);
    let candidate = |toolkit: &Toolkit| {
        Ok(Candidate {
            steps: steps.with_env("KPIPE_PTXAS", &toolkit.ptxas),
            version: toolkit.ptxas_version()?,
        })
    };
    toolkits.iter().map(candidate).collect()
}

fn answer_to_version(steps: &Steps, program: &Path) -> Result<String, Failure> {
    let answer = process::run(Command::new(program).arg("--version"), steps.runner.timeout)?;
    Ok(answer
        .map(|output| decode(&output.stdout))
        .unwrap_or_default())
}

/// `variable` makes a build use it.
fn program_of_llvm(steps: &Steps, tool: &Path, variable: &str) -> Result<Candidate, Failure> {
    let program = locate(tool)?;
    let answer = answer_to_version(steps, &program)?;
    let mut words = answer
        .split_whitespace()
        .skip_while(|word| *word != "version");
    let version = words.nth(1).ok_or_else(|| {
        let message = format!(
            "`{}` is no program of LLVM's: `--version` gives none",
            tool.display()
        );
        Failure::missing(Code::MissingTool.error(message))
    })?;
    Ok(Candidate {
        version: version.to_owned(),
        steps: steps.with_env(variable, program),
    })
}

fn build_of_kpipe(steps: &Steps, tool: &Path) -> Result<Candidate, Failure> {
    let kpipe = locate(tool)?;
    let answer = answer_to_version(steps, &kpipe)?;
    let version = answer.trim().strip_prefix("kpipe ").ok_or_else(|| {
        let message = format!(
            "`{}` is no build of kpipe: `--version` does not say so",
            tool.display()
        );
        Failure::missing(Code::MissingTool.error(message))
    })?;
    let mut steps = steps.clone();
    steps.runner.kpipe = kpipe;
    Ok(Candidate {
        steps,
        version: version.to_owned(),
    })
}
