//! Finds the first bad commit. Git chooses the commits, so merges work.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use kpipe_formats::diagnostic::{Blame, Diagnostic, Failure};
use kpipe_formats::pipeline::Pipeline;
use kpipe_formats::regression::Verdict;

use crate::checkout::{Checkout, Git};
use crate::search::{Finding, Judge, Observer, steps_for};
use crate::step::{Outcome, Runner};
use crate::{copy, scratch};

pub struct Request<'a> {
    /// Absolute. It need not be in the work tree.
    pub pipeline: &'a Path,
    pub good: &'a str,
    pub bad: &'a str,
    /// Whether the work tree's pipeline file and data stand in for each commit's own.
    pub current_pipeline: bool,
}

struct History<'a> {
    runner: &'a Runner,
    checkout: Checkout,
    top: PathBuf,
    /// These two are relative to the top.
    pipeline: PathBuf,
    /// The pipeline file, its data and its plugins, for commits that lack them.
    lent: Vec<PathBuf>,
    lends_always: bool,
}

pub fn bisect(runner: &Runner, request: &Request, observer: Observer) -> Result<Finding, Failure> {
    let home = request.pipeline.parent().unwrap_or(request.pipeline);
    let theirs = Git(home.to_owned());
    let top = theirs.path("--show-toplevel")?;
    let (good, bad) = (
        resolve(&theirs, "--good", request.good)?,
        resolve(&theirs, "--bad", request.bad)?,
    );
    if theirs
        .attempt(&["merge-base", "--is-ancestor", &bad, &good])?
        .status
        .success()
    {
        let relation = if good == bad {
            "the same commit as"
        } else {
            "older than"
        };
        let message = format!(
            "`--bad {}` is {relation} `--good {}`",
            request.bad, request.good
        );
        return Err(Failure::usage(
            Diagnostic::error("bisect-ends", message).help("the good commit comes first"),
        ));
    }
    let within = |file: &Path| {
        let folder = file.parent()?.canonicalize().ok()?;
        Some(folder.strip_prefix(&top).ok()?.join(file.file_name()?))
    };
    let needs = Pipeline::read(request.pipeline)
        .into_iter()
        .flat_map(|pipeline| {
            pipeline
                .data_files
                .into_values()
                .chain(pipeline.passes.plugins)
                .map(|file| home.join(file))
        });
    let lent = needs
        .chain([request.pipeline.to_owned()])
        .filter(|file| file.is_file());
    let folder = scratch()?;
    let history = History {
        runner,
        checkout: Checkout::new(&top, folder.path())?,
        pipeline: within(request.pipeline).unwrap_or_default(),
        lent: lent.filter_map(|file| within(&file)).collect(),
        lends_always: request.current_pipeline,
        top: top.clone(),
    };

    let at_bad = history.test(&bad)?;
    let judge = Judge::of_bad_end(&at_bad, &format!("`--bad {}`", request.bad), runner.limit)?;
    let at_good = history.test(&good)?;
    let judge = judge.with_good_end(&at_good, &format!("`--good {}`", request.good))?;
    judge.report(&at_bad, history.named(&bad)?, None, observer);
    judge.report(&at_good, history.named(&good)?, None, observer);
    history.search(&judge, good, bad, observer)
}

fn resolve(git: &Git, flag: &str, revision: &str) -> Result<String, Failure> {
    // In two steps, since a suffix would become part of a search such as `:/fix`.
    let verify =
        |name: &str| git.text(&["rev-parse", "--verify", "--quiet", "--end-of-options", name]);
    verify(revision)
        .and_then(|object| verify(&format!("{object}^{{commit}}")))
        .map_err(|_| {
            let error = Diagnostic::error(
                "unknown-revision",
                format!("`{flag} {revision}` names no commit"),
            );
            Failure::usage(error.help("a shallow clone needs `git fetch --unshallow` first"))
        })
}

impl History<'_> {
    fn test(&self, commit: &str) -> Result<Outcome, Failure> {
        self.checkout.switch(commit)?;
        let root = &self.checkout.git.0;
        for file in &self.lent {
            let place = root.join(file);
            // A committed link may lead out of the checkout, even into the work tree.
            let is_linked = place
                .ancestors()
                .take_while(|part| part != root)
                .any(Path::is_symlink);
            if !is_linked && (self.lends_always || !place.exists()) {
                copy(&self.top.join(file), &place)?;
            }
        }
        self.runner
            .run(&root.join(&self.pipeline))?
            .unless(Blame::Missing)
    }

    fn show(&self, commit: &str, format: &str) -> Result<String, Failure> {
        self.checkout.git.text(&[
            "log",
            "-1",
            "--no-show-signature",
            &format!("--format={format}"),
            commit,
            "--",
        ])
    }

    fn named(&self, commit: &str) -> Result<(String, String), Failure> {
        Ok((commit.to_owned(), self.show(commit, "%h %s")?))
    }

    fn search(
        &self,
        judge: &Judge,
        good: String,
        mut bad: String,
        observer: Observer,
    ) -> Result<Finding, Failure> {
        let git = &self.checkout.git;
        git.text(&["bisect", "start", "--no-checkout", &bad, &good, "--"])?;
        let mut judged = HashSet::from([good, bad.clone()]);
        loop {
            let suspects = git.text(&[
                "rev-list",
                "--reverse",
                &bad,
                "--not",
                "--glob=refs/bisect/good-*",
                "--",
            ])?;
            let suspects: Vec<_> = suspects.lines().collect();
            let next = git.text(&["rev-parse", "BISECT_HEAD"])?;
            // Git stays where it is once it has nothing more to ask.
            if !judged.insert(next.clone()) {
                return self.conclude(&suspects);
            }
            let left = Some(steps_for(suspects.len()).saturating_sub(1));
            match judge.report(&self.test(&next)?, self.named(&next)?, left, observer) {
                Verdict::Bad if !suspects.contains(&next.as_str()) => {
                    let message = format!(
                        "the ends' common ancestor is bad already: {}",
                        self.named(&next)?.1
                    );
                    let error = Diagnostic::error("bisect-ends", message);
                    return Err(Failure::usage(
                        error.help("give `--good` a commit from before it"),
                    ));
                }
                verdict => {
                    let word = match verdict {
                        Verdict::Good => "good",
                        Verdict::Bad => "bad",
                        Verdict::Skipped | Verdict::Inconclusive => "skip",
                    };
                    // It fails too when only skipped commits are left, which the next round sees.
                    git.attempt(&["bisect", word, &next])?;
                    bad = git.text(&["rev-parse", "refs/bisect/bad"])?;
                }
            }
        }
    }

    fn conclude(&self, suspects: &[&str]) -> Result<Finding, Failure> {
        let [commit] = suspects else {
            return suspects
                .iter()
                .map(|commit| self.named(commit))
                .collect::<Result<_, _>>()
                .map(Finding::Among);
        };
        let account = self.show(commit, "The first bad commit is %H%n  %s%n  %an, %as")?;
        Ok(Finding::culprit(
            [
                ("commit", (*commit).to_owned()),
                ("subject", self.show(commit, "%s")?),
            ],
            account,
        ))
    }
}
