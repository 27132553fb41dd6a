//! Writes the files that `save` names.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Diagnostic, Failure};
use kpipe_formats::guard::{Guard, Role};
use kpipe_formats::plan::{Buffer, Plan, Save};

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

    /// Refuses a plan in which two different paths would become one, or that would replace a file that is needed.
    pub fn check(&self, plan: &Plan, guard: &mut Guard) -> Result<(), Failure> {
        let mut written = HashMap::new();
        for save in plan.launches.iter().flat_map(|launch| &launch.saves) {
            let path = self.path_of(save);
            guard.sweep_beside(&path);
            guard
                .check(Role::Data, &path)
                .map_err(|error| Failure::usage(error.at(save.location.clone())))?;
            if let Self::CurrentFolder = self
                && let Some(other) = written
                    .insert(path.clone(), &save.path)
                    .filter(|other| **other != save.path)
            {
                let [first, second, both] = [other, &save.path, &path].map(|path| path.display());
                let message = format!("`{first}` and `{second}` would both be saved as `{both}`");
                let error = Code::BadValue.error(message).at(save.location.clone());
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
        guard: &mut Guard,
    ) -> Result<(), Diagnostic> {
        let path = self.path_of(save);
        guard
            .write(Role::Data, &path, |file| buffer.save(contents, &path, file))
            .map_err(|error| error.at(save.location.clone()))
    }
}
