//! Finds the first bad commit. Git chooses the commits, so merges work.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Blame, Failure};
use kpipe_formats::pipeline::Pipeline;
use kpipe_formats::regression::Verdict;

use crate::checkout::{Checkout, Git, REPOSITORY_VARIABLES};
use crate::script::Script;
use crate::search::{Finding, Judge, Observer, steps_for};
use crate::step::{Outcome, Runner, Steps};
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
    steps: &'a Steps,
    checkout: Checkout,
    top: PathBuf,
    /// These are all relative to the top.
    pipeline: PathBuf,
    /// The pipeline file, its data and its plugins, for commits that lack them.
    on_offer: Vec<PathBuf>,
    lends_always: bool,
    /// What the checkout has of those now.
    lent: Vec<PathBuf>,
    /// All that any step had from outside its commit.
    taken: BTreeSet<PathBuf>,
}

pub fn bisect(runner: &Runner, request: &Request, observer: Observer) -> Result<Finding, Failure> {
    bisect_with(&runner.into(), request, observer)
}

pub fn bisect_with(
    steps: &Steps,
    request: &Request,
    observer: Observer,
) -> Result<Finding, Failure> {
    let home = request.pipeline.parent().unwrap_or(request.pipeline);
    let theirs = Git(home.to_owned());
    let top = theirs.path("--show-toplevel")?;
    let (good, bad) = ends(&theirs, request)?;
    let folder = scratch()?;
    let mut history = History::new(steps, request, top, folder.path())?;
    let mut result = history.bisect(request, good, bad, observer);

    if !history.taken.is_empty() {
        let names: Vec<_> = history
            .taken
            .iter()
            .map(|file| format!("`{}`", file.display()))
            .collect();
        let note = format!(
            "taken from the work tree, not from the commits: {}",
            names.join(", ")
        );
        match &mut result {
            Ok(Finding::Culprit { fields, account }) => {
                *account += &format!("\nNote: {note}");
                fields.insert(
                    "from_work_tree".to_owned(),
                    names.join(", ").replace('`', ""),
                );
            }
            Ok(Finding::Among(_)) => {}
            Err(failure) => {
                let hint = format!("{note}; `--build` can make such files at each step");
                failure
                    .diagnostics
                    .iter_mut()
                    .for_each(|error| error.notes.push(hint.clone()));
            }
        }
    }
    result
}

/// The good commit and the bad one.
fn ends(git: &Git, request: &Request) -> Result<(String, String), Failure> {
    let good = resolve(git, "--good", request.good)?;
    let bad = resolve(git, "--bad", request.bad)?;
    let is_reversed = git.attempt(&["merge-base", "--is-ancestor", &bad, &good])?;
    if !is_reversed.status.success() {
        return Ok((good, bad));
    }
    let relation = if good == bad {
        "the same commit as"
    } else {
        "older than"
    };
    let message = format!(
        "`--bad {}` is {relation} `--good {}`",
        request.bad, request.good
    );
    Err(Failure::usage(
        Code::BisectEnds
            .error(message)
            .help("the good commit comes first"),
    ))
}

fn resolve(git: &Git, flag: &str, revision: &str) -> Result<String, Failure> {
    // In two steps, since a suffix would become part of a search such as `:/fix`.
    let verify =
        |name: &str| git.text(&["rev-parse", "--verify", "--quiet", "--end-of-options", name]);
    verify(revision)
        .and_then(|object| verify(&format!("{object}^{{commit}}")))
        .map_err(|_| {
            let error = Code::UnknownRevision.error(format!("`{flag} {revision}` names no commit"));
            Failure::usage(error.help("a shallow clone needs `git fetch --unshallow` first"))
        })
}

impl<'a> History<'a> {
    fn new(
        steps: &'a Steps,
        request: &Request,
        top: PathBuf,
        folder: &Path,
    ) -> Result<Self, Failure> {
        let within = |file: &Path| {
            let folder = file.parent()?.canonicalize().ok()?;
            Some(folder.strip_prefix(&top).ok()?.join(file.file_name()?))
        };
        let mut needs = vec![request.pipeline.to_owned()];
        let mut taken = BTreeSet::new();
        if let Ok((pipeline, _)) = Pipeline::read_extended(request.pipeline) {
            let plugins = &pipeline.passes.plugins;
            let sources = pipeline.sources.iter().flat_map(|source| &source.files);
            let fixed = sources.chain(plugins).filter(|file| file.is_absolute());
            taken.extend(fixed.filter(|_| steps.test.is_none()).cloned());
            // One that `--build` failed to make must not pass for the commit's.
            if steps.build.is_none() {
                needs.extend(plugins.iter().map(|file| pipeline.root.join(file)));
            }
            needs.extend(pipeline.data_files.into_values());
        }
        needs.retain(|file| file.is_file());
        Ok(Self {
            steps,
            checkout: Checkout::new(&top, folder)?,
            pipeline: within(request.pipeline).unwrap_or_default(),
            on_offer: needs.iter().filter_map(|file| within(file)).collect(),
            lends_always: request.current_pipeline,
            lent: Vec::new(),
            taken,
            top,
        })
    }

    fn bisect(
        &mut self,
        request: &Request,
        good: String,
        bad: String,
        observer: Observer,
    ) -> Result<Finding, Failure> {
        let at_bad = self.test(&bad)?;
        let limit = self.steps.runner.limit;
        let judge = Judge::of_bad_end(&at_bad, &format!("`--bad {}`", request.bad), limit)?;
        let at_good = self.test(&good)?;
        let judge = judge.with_good_end(&at_good, &format!("`--good {}`", request.good))?;
        judge.report(&at_bad, self.named(&bad)?, None, observer);
        judge.report(&at_good, self.named(&good)?, None, observer);
        self.search(&judge, good, bad, observer)
    }

    fn test(&mut self, commit: &str) -> Result<Outcome, Failure> {
        let steps = self.steps;
        let root = self.checkout.git.0.clone();
        for file in self.lent.drain(..) {
            // The last step's commands may have removed it.
            let _ = fs::remove_file(root.join(file));
        }
        self.checkout.switch(commit, steps.build.is_some())?;
        if let Some(build) = &steps.build
            && let Some(why) = self
                .script("--build", build)
                .failure(steps.runner.timeout)?
        {
            return Outcome::of_script((Verdict::Skipped, why));
        }
        self.lend(&root)?;
        match &steps.test {
            Some(test) => {
                Outcome::of_script(self.script("--test", test).verdict(steps.runner.timeout)?)
            }
            None => steps
                .run(&root.join(&self.pipeline))?
                .unless(Blame::Missing),
        }
    }

    fn script(&self, flag: &'static str, text: &str) -> Script {
        let mut script = Script::new(flag, text);
        script.command.current_dir(&self.checkout.git.0);
        for variable in REPOSITORY_VARIABLES {
            script.command.env_remove(variable);
        }
        script
    }

    fn lend(&mut self, root: &Path) -> Result<(), Failure> {
        for file in &self.on_offer {
            let place = root.join(file);
            // A committed link may lead out of the checkout, even into the work tree.
            let is_linked = place
                .ancestors()
                .take_while(|part| *part != root)
                .any(Path::is_symlink);
            if !is_linked && (self.lends_always || !place.exists()) {
                copy(&self.top.join(file), &place)?;
                self.lent.push(file.clone());
                self.taken.insert(file.clone());
            }
        }
        Ok(())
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
        &mut self,
        judge: &Judge,
        good: String,
        mut bad: String,
        observer: Observer,
    ) -> Result<Finding, Failure> {
        let git = Git(self.checkout.git.0.clone());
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
                    let error = Code::BisectEnds.error(message);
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
