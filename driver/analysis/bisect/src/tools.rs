//! Finds the first bad ptxas, or build of kpipe, in a list.

use std::path::{Path, PathBuf};
use std::process::Command;

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Blame, Failure};
use kpipe_formats::text::decode;
use kpipe_tools::Toolkit;

use crate::process;
use crate::search::{self, Finding, Judge, Observer};
use crate::step::{Runner, Steps};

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
    bisect_with(&runner.into(), pipeline, tools, observer)
}

pub fn bisect_with(
    steps: &Steps,
    pipeline: &Path,
    tools: &[Tool],
    observer: Observer,
) -> Result<Finding, Failure> {
    if tools.len() < 2 || tools.iter().any(|tool| tool.kind != tools[0].kind) {
        let error = Code::Usage.error("`--tool` must be given at least twice, and all of one NAME");
        return Err(Failure::usage(error.help(
            "list them oldest first: `--tool ptxas=OLD --tool ptxas=NEW`",
        )));
    }
    let candidates = match tools[0].kind {
        Kind::Ptxas => assemblers(steps, tools)?,
        Kind::Kpipe => tools
            .iter()
            .map(|tool| build_of_kpipe(steps, tool))
            .collect::<Result<_, _>>()?,
    };
    let named = |index: usize| {
        let path = tools[index].path.display();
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
    let oldest = test(0)?.unless(Blame::Usage)?;
    let judge = judge.with_good_end(&oldest, &format!("the first tool, {},", named(0).1))?;
    judge.report(&newest, named(last), None, observer);
    judge.report(&oldest, named(0), None, observer);

    let found = search::first_bad(last, |index, left| {
        Ok(judge.report(&test(index)?, named(index), Some(left), observer))
    })?;
    let index = *found.end();
    if *found.start() != index {
        return Ok(Finding::Among(found.map(named).collect()));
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
fn locate(tool: &Tool) -> Result<PathBuf, Failure> {
    let folders = std::env::var_os("PATH")
        .filter(|_| tool.path.components().count() == 1)
        .unwrap_or_default();
    let on_path = std::env::split_paths(&folders).map(|folder| folder.join(&tool.path));
    let found = [tool.path.clone()]
        .into_iter()
        .chain(on_path)
        .find(|path| path.is_file());
    found
        .and_then(|path| std::path::absolute(path).ok())
        .ok_or_else(|| {
            let message = format!(
                "`--tool` names `{}`, which is not a program",
                tool.path.display()
            );
            Failure::missing(Code::MissingTool.error(message))
        })
}

/// All get the same PTX, at the version that the oldest accepts.
fn assemblers(steps: &Steps, tools: &[Tool]) -> Result<Vec<Candidate>, Failure> {
    let base = Toolkit::find_unchanged()?;
    let toolkits = tools.iter().map(|tool| {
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

fn build_of_kpipe(steps: &Steps, tool: &Tool) -> Result<Candidate, Failure> {
    let kpipe = locate(tool)?;
    let answer = process::run(Command::new(&kpipe).arg("--version"), steps.runner.timeout)?;
    let answer = answer
        .map(|output| decode(&output.stdout))
        .unwrap_or_default();
    let version = answer.trim().strip_prefix("kpipe ").ok_or_else(|| {
        let message = format!(
            "`{}` is no build of kpipe: `--version` does not say so",
            tool.path.display()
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
