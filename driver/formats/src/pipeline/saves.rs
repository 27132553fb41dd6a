//! A launch's `save`, and the files that it must leave alone.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::buffers::Buffers;
use super::data::DataReader;
use super::document::{Checked, Node, Table};
use super::{expect, foreign, paths};
use crate::code::Code;
use crate::guard::FileId;
use crate::picture;
use crate::plan::{Buffer, Plan, Save};

pub(super) fn read(launch: &Table, buffers: &Buffers, data: &mut DataReader) -> Checked<Vec<Save>> {
    let mut saves = Vec::new();
    let mut taken = HashSet::new();
    for (buffer, node) in expect::by_buffer(launch, "save", "\"y.npy\"", buffers)? {
        let written = paths::without_backslash(&node)?;
        let path = PathBuf::from(written);
        if path.file_name().is_none() || written.ends_with('/') {
            return Err(node.must_be("the path of a file"));
        }
        if let Some(saved) = buffers.get(buffer).filter(|_| picture::is_png(&path)) {
            check_picture(saved, &node)?;
        }
        if !taken.insert(Path::new(".").join(&path)) {
            let message = format!("{} saves two buffers to `{written}`", launch.node.label);
            return Err(node
                .error(Code::BadValue, message)
                .help("give each its own file"));
        }
        data.warnings.extend(foreign::misleading_name(&node));
        saves.push(Save {
            buffer,
            path,
            location: node.location(),
        });
    }
    Ok(saves)
}

fn check_picture(saved: &Buffer, node: &Node) -> Checked<()> {
    let obstacle = match &saved.image {
        Some(image) => picture::obstacle(image),
        None => Some("only an image has a width and a height"),
    };
    let Some(obstacle) = obstacle else {
        return Ok(());
    };
    let message = format!(
        "{} can't be saved as `{}`: {obstacle}",
        saved.label(),
        node.string()?
    );
    Err(node
        .error(Code::BadValue, message)
        .help("save it as a .npy file"))
}

/// Refuses a `save` over one of the `precious` files or over a data file, but for a buffer's own. Over an
/// expected file, it would turn a wrong result into the right one for the next run.
pub(super) fn check_targets(
    plan: &Plan,
    root: &Path,
    data: &DataReader,
    precious: impl Iterator<Item = PathBuf>,
) -> Checked<()> {
    let precious = precious.chain(data.expected_files());
    let precious: HashSet<_> = precious.filter_map(|path| FileId::of(&path)).collect();
    let loaded = data.first_contents.values();
    let loaded: HashSet<_> = loaded.filter_map(|path| FileId::of(path)).collect();
    for save in plan.launches.iter().flat_map(|launch| &launch.saves) {
        let Some(target) = FileId::of(&root.join(&save.path)) else {
            continue;
        };
        let own = data.first_contents.get(&save.buffer);
        let is_own = own.and_then(|path| FileId::of(path)) == Some(target);
        if precious.contains(&target) || (loaded.contains(&target) && !is_own) {
            let message = format!(
                "`save` would overwrite `{}`, which this pipeline depends on",
                save.path.display()
            );
            let error = Code::BadValue.error(message).at(save.location.clone());
            return Err(error.help("save to another file"));
        }
    }
    Ok(())
}
