//! The one way that kpipe writes a file of the user's choosing.
//!
//! A [`Guard`] is told what a command reads, and knows files by device and inode, so no spelling of a
//! path and no link gets round it.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File, Permissions};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::{self, Path, PathBuf};

use tempfile::NamedTempFile;

use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::source::Language;
use crate::text;

const DRAFT_PREFIX: &str = ".kpipe-draft-";
/// Linux follows no more.
const MOST_LINKS: usize = 40;
/// Beside those of [`Language`].
const SOURCE_EXTENSIONS: &[&str] = &[
    "c", "cc", "clh", "cpp", "cuh", "cxx", "h", "hh", "hpp", "hxx", "inc", "inl",
];

/// What a file is to a command. Where several apply, the last counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Role {
    /// A file of the built folder, which only a build may replace.
    Built,
    /// A buffer's contents, which only a `save` may replace.
    Data,
    /// IR, PTX or a pipeline file that the command makes.
    Code,
    /// What a flag asks for, such as JUnit XML, a trace or a depfile.
    Report,
    /// Read, and never replaced.
    Input,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FileId(u64, u64);

impl FileId {
    /// Of a regular file, behind any links.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        let found = path.metadata().ok().filter(fs::Metadata::is_file)?;
        Some(Self(found.dev(), found.ino()))
    }
}

#[derive(Debug, Default)]
pub struct Guard {
    roles: HashMap<FileId, Role>,
    swept: HashSet<PathBuf>,
}

impl Guard {
    /// Passes over those that don't exist.
    pub fn protect(&mut self, role: Role, paths: impl IntoIterator<Item = impl AsRef<Path>>) {
        for path in paths {
            if let Some(id) = FileId::of(path.as_ref()) {
                let known = self.roles.entry(id).or_insert(role);
                *known = role.max(*known);
            }
        }
    }

    /// Whether a file of this role may be written at `path`, as far as is known by now.
    pub fn check(&self, role: Role, path: &Path) -> Result<(), Diagnostic> {
        let Some(id) = FileId::of(path) else {
            return Ok(());
        };
        let what = match self.roles.get(&id) {
            Some(&known) if known == role && role != Role::Report => return Ok(()),
            Some(Role::Input) => "a file that this command reads",
            Some(Role::Data) => "a buffer's data file",
            Some(Role::Built) => "a file of the built folder",
            Some(Role::Code | Role::Report) => "another output of this command",
            None if role != Role::Report => return Ok(()),
            None => match plain_kind(path) {
                Some(kind) => kind,
                None => return Ok(()),
            },
        };
        let message = format!("`{}` is {what}, so kpipe won't replace it", path.display());
        let help = match role {
            Role::Report => "name another file; is the flag's value missing?",
            Role::Data => "save to another file",
            _ => "choose another folder with `--out`",
        };
        Err(Code::OverwritesInput.error(message).help(help))
    }

    /// Writes a whole file or, on an error, leaves the old one. Makes its folder if need be.
    pub fn write(
        &mut self,
        role: Role,
        path: &Path,
        write: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> Result<(), Diagnostic> {
        let failed = |error: io::Error| {
            Code::WriteFailed.error(format!("can't write `{}`: {error}", path.display()))
        };
        // A rename would replace a pipe or a device, where the user means to write to it.
        if path.metadata().is_ok_and(|found| !found.is_file()) {
            return write(&mut File::create(path).map_err(failed)?).map_err(failed);
        }
        // Before the check, since `new/../kernel.cl` names a file only once `new` is there.
        let place = make_room(path).map_err(failed)?;
        self.check(role, path)?;
        if let Some(mut stream) = own_stream(path) {
            return write(&mut stream).map_err(failed);
        }
        self.sweep_beside(&place);
        replace(&place, write).map_err(failed)?;
        self.protect(role, [place]);
        Ok(())
    }

    /// Removes the drafts that a killed kpipe left in the folder of `path`.
    pub fn sweep_beside(&mut self, path: &Path) {
        let Some(folder) = path::absolute(path)
            .ok()
            .and_then(|path| Some(path.parent()?.to_owned()))
        else {
            return;
        };
        if !self.swept.insert(folder.clone()) {
            return;
        }
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let name = entry.file_name();
            if name.as_encoded_bytes().starts_with(DRAFT_PREFIX.as_bytes())
                && entry.file_type().is_ok_and(|kind| kind.is_file())
                && let Ok(draft) = File::open(entry.path())
                && draft.try_lock().is_ok()
            {
                // Another user's draft is theirs to remove.
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

/// What a file plainly is, if no report should take its place.
fn plain_kind(path: &Path) -> Option<&'static str> {
    let by_name = |path: &Path| {
        let extension = path.extension()?.to_ascii_lowercase();
        match extension.to_str()? {
            "toml" => Some("a pipeline file"),
            "npy" | "npz" | "png" => Some("a data file"),
            other if SOURCE_EXTENSIONS.contains(&other) => Some("a source"),
            _ => Language::of_path(path).map(|_| "a source"),
        }
    };
    let by_contents = || {
        let text = text::decode(&fs::read(path).ok()?);
        let table = toml::de::DeTable::parse(&text).ok()?;
        let has_sources = table.get_ref().contains_key("source");
        has_sources.then_some("a pipeline file")
    };
    by_name(path)
        .or_else(|| by_name(&path.canonicalize().ok()?))
        .or_else(by_contents)
}

/// Standard output or error, if it goes to the file that `path` names, as `/dev/stdout` does under `>> log`.
fn own_stream(path: &Path) -> Option<File> {
    let target = FileId::of(path)?;
    [io::stdout().as_fd(), io::stderr().as_fd()]
        .into_iter()
        .filter_map(|stream| stream.try_clone_to_owned().ok().map(File::from))
        .find(|stream| {
            stream
                .metadata()
                .is_ok_and(|found| FileId(found.dev(), found.ino()) == target)
        })
}

/// Where `path` leads through any links, the last of which may lead to no file yet. Makes its folder.
fn make_room(path: &Path) -> io::Result<PathBuf> {
    let mut place = path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        let folder = place.parent().unwrap_or(&place);
        fs::create_dir_all(folder)?;
        match place.read_link() {
            Ok(target) => place = folder.join(target),
            Err(_) => return Ok(place),
        }
    }
    Err(rustix::io::Errno::LOOP.into())
}

fn replace(place: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let mut draft = locked_draft(place.parent().unwrap_or(place))?;
    keep_mode(place, draft.path());
    write(draft.as_file_mut())?;
    draft.persist(place)?;
    Ok(())
}

/// Gives `new` the owner and the permissions of `old`, if there is such a file.
pub(crate) fn keep_mode(old: &Path, new: &Path) {
    if let Ok(old) = old.metadata() {
        // Only root may give a file away, and some file systems have neither.
        let _ = chown(new, Some(old.uid()), Some(old.gid()));
        let _ = fs::set_permissions(new, old.permissions());
    }
}

/// The lock tells a draft in use from one that was left behind.
fn locked_draft(folder: &Path) -> io::Result<NamedTempFile> {
    loop {
        let draft = tempfile::Builder::new()
            .prefix(DRAFT_PREFIX)
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder)?;
        // Where there are no locks, nobody sweeps either.
        let _ = draft.as_file().lock();
        let was_swept = !draft.path().exists();
        if !was_swept {
            return Ok(draft);
        }
    }
}
