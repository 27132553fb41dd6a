//! Writes the files that `save` names.

use std::collections::HashMap;
use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use kpipe_formats::diagnostic::{Diagnostic, Failure};
use kpipe_formats::plan::{Buffer, Plan, Save};
use serde::Serialize;

pub enum Destination<'a> {
    /// Paths are relative to this, the pipeline file's folder.
    Beside(&'a Path),
    /// A path that would leave the current folder keeps only its file name.
    CurrentFolder,
}

impl Destination<'_> {
    fn path_of(&self, save: &Save) -> PathBuf {
        let stays_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        match self {
            Self::Beside(folder) => folder.join(&save.path),
            Self::CurrentFolder if save.path.components().all(stays_inside) => save.path.clone(),
            Self::CurrentFolder => save.path.file_name().unwrap_or_default().into(),
        }
    }

    /// Refuses a plan in which two different paths would become one.
    pub fn check(&self, plan: &Plan) -> Result<(), Failure> {
        let mut written = HashMap::new();
        for save in plan.launches.iter().flat_map(|launch| &launch.saves) {
            let path = self.path_of(save);
            if let Some(other) = written
                .insert(path.clone(), &save.path)
                .filter(|other| **other != save.path)
            {
                let [first, second, both] = [other, &save.path, &path].map(|path| path.display());
                let message = format!("`{first}` and `{second}` would both be saved as `{both}`");
                let error = Diagnostic::error("bad-value", message).at(save.location.clone());
                return Err(Failure::usage(error.help("give them different file names")));
            }
        }
        Ok(())
    }

    pub fn write(
        &self,
        save: &Save,
        buffer: &Buffer,
        contents: &mut dyn Read,
    ) -> Result<(), Diagnostic> {
        let path = self.path_of(save);
        replace_file(&path, |file| buffer.save(contents, &path, file)).map_err(|error| {
            let message = format!("can't save `{}`: {error}", save.path.display());
            Diagnostic::error("write-failed", message).at(save.location.clone())
        })
    }
}

/// Writes a whole file or, on an error, leaves the old one. Makes its folder if need be.
pub fn replace_file(
    path: &Path,
    write: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    // A rename would replace a pipe, a device or a link, where the user means what lies behind it.
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        return write(&mut File::create(path)?);
    }
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let mut builder = tempfile::Builder::new();
    let mut draft = builder
        .prefix(".kpipe-")
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)?;
    write(draft.as_file_mut())?;
    draft.persist(path)?;
    Ok(())
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<(), Diagnostic> {
    replace_file(path, |file| {
        writeln!(file, "{}", serde_json::to_string_pretty(value)?)
    })
    .map_err(|error| {
        Diagnostic::error(
            "write-failed",
            format!("can't write `{}`: {error}", path.display()),
        )
    })
}
