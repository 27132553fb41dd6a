//! A repository of kpipe's own that borrows the user's objects, so that nothing of theirs is written.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Failure;
use kpipe_formats::text::decode;

use crate::{copy, process, unwritable, write};

/// Hooks and `git rebase --exec` set these, and they would aim git at the user's repository.
pub const REPOSITORY_VARIABLES: [&str; 6] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_NAMESPACE",
];

/// Runs git in a folder.
pub struct Git(pub PathBuf);

impl Git {
    pub fn attempt(&self, args: &[&str]) -> Result<Output, Failure> {
        let mut git = Command::new("git");
        git.arg("-C").arg(&self.0).args([
            "-c",
            "core.hooksPath=/dev/null",
            "-c",
            "core.fsmonitor=false",
        ]);
        for variable in REPOSITORY_VARIABLES {
            git.env_remove(variable);
        }
        process::finish(git.args(args))
    }

    fn bytes(&self, args: &[&str]) -> Result<Vec<u8>, Failure> {
        let output = self.attempt(args)?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let said = decode(&[output.stderr, output.stdout].concat());
        let message = format!(
            "`git {}` failed in `{}`: {}",
            args.join(" "),
            self.0.display(),
            said.trim()
        );
        Err(Failure::usage(Code::Git.error(message)))
    }

    pub fn text(&self, args: &[&str]) -> Result<String, Failure> {
        Ok(decode(&self.bytes(args)?).trim().to_owned())
    }

    /// What `git rev-parse` answers, as a path.
    pub fn path(&self, question: &str) -> Result<PathBuf, Failure> {
        let line = self.bytes(&["rev-parse", question])?;
        Ok(self
            .0
            .join(OsStr::from_bytes(line.strip_suffix(b"\n").unwrap_or(&line))))
    }
}

pub struct Checkout {
    pub git: Git,
    /// The top of the user's work tree.
    original: PathBuf,
}

impl Checkout {
    pub fn new(original: &Path, folder: &Path) -> Result<Self, Failure> {
        let (theirs, git) = (Git(original.to_owned()), Git(folder.to_owned()));
        if !folder.join(".git").exists() {
            std::fs::create_dir_all(folder).map_err(unwritable(folder))?;
            let format = theirs.text(&["rev-parse", "--show-object-format"])?;
            git.text(&[
                "init",
                "--quiet",
                "--template=",
                &format!("--object-format={format}"),
            ])?;
            let common = theirs.path("--git-common-dir")?;
            write(
                &folder.join(".git/objects/info/alternates"),
                common.join("objects").as_os_str().as_bytes(),
            )?;
            if common.join("shallow").exists() {
                copy(&common.join("shallow"), &folder.join(".git/shallow"))?;
            }
        }
        Ok(Self {
            git,
            original: original.to_owned(),
        })
    }

    /// Brings in the commit's files, and those of the submodules that the user has. Others go, unless `keeps_others`.
    pub fn switch(&self, commit: &str, keeps_others: bool) -> Result<(), Failure> {
        self.git.text(&[
            "checkout",
            "--quiet",
            "--force",
            "--no-recurse-submodules",
            "--detach",
            commit,
        ])?;
        if !keeps_others {
            self.git.text(&["clean", "-ffdxq"])?;
        }
        if !self.git.0.join(".gitmodules").exists() {
            return Ok(());
        }
        for entry in self
            .git
            .text(&["ls-tree", "-r", "-d", "-z", commit])?
            .split('\0')
        {
            let link = entry
                .strip_prefix("160000 commit ")
                .and_then(|rest| rest.split_once('\t'));
            if let Some((commit, path)) =
                link.filter(|(_, path)| self.original.join(path).join(".git").exists())
            {
                Self::new(&self.original.join(path), &self.git.0.join(path))?
                    .switch(commit, keeps_others)?;
            }
        }
        Ok(())
    }
}
