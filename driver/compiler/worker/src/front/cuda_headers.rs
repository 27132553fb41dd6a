//! Precompiled headers: one for the prelude, and on top of it one for the includes that open a file.
//!
//! Beside `KEY.pch` lies `KEY.stamps`, with the size and time of that file and of all it was made from.
//! clang itself checks neither system headers nor the precompiled one.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use kpipe_protocol::SourceJob;

use super::clang::{EMBEDDED, Invocation};
use super::cuda::{EMPTY, PRELUDE};

/// Past this, the headers that were used longest ago are removed.
const FOLDER_BYTES: u64 = 1 << 30;

/// The prelude has included these.
const IN_PRELUDE: &str = "assert.h climits cmath cstdlib cuda.h cuda_runtime.h cuda_runtime_api.h \
    device_launch_parameters.h limits.h math.h new stddef.h stdio.h stdlib.h string.h time.h";
/// These cost less to read than a precompiled header costs to make.
const LIGHT: &str = "cassert cfloat cstddef cstdint cstdio cstring ctime ctype.h errno.h fcntl.h float.h \
    inttypes.h limits math_constants.h omp.h stdarg.h stdbool.h stdint.h sys/stat.h sys/time.h sys/types.h unistd.h";
/// Guarded against a second inclusion, and slow to read. A name that ends in `/` stands for a folder.
const HEAVY: &str = "cooperative_groups.h cooperative_groups/ cub/ cuda/ cuda_bf16.h cuda_fp16.h cuda_fp8.h \
    cuda_pipeline.h mma.h thrust/ algorithm array atomic chrono complex fstream functional iomanip iostream \
    list map memory numeric random set sstream stdexcept string tuple type_traits unordered_map utility vector";
/// A user's own copy of one of these would be mixed with the toolkit's.
const LIBRARY_FOLDERS: [&str; 4] = ["cub", "cuda/std", "nv", "thrust"];

pub struct Precompiled(PathBuf);

impl Precompiled {
    pub fn arguments(&self) -> [&Path; 2] {
        [Path::new("-include-pch"), &self.0]
    }

    /// The next build makes it anew.
    pub fn discard(self) {
        let _ = fs::remove_file(self.0);
    }
}

/// The most that can be precompiled for this source. `None` if nothing can, as in a read-only folder.
pub fn precompiled(base: &Invocation, folder: &Path, job: &SourceJob) -> Option<Precompiled> {
    let mut clang = base.clone();
    clang.add([PRELUDE]);
    let prelude = obtain(clang, folder)?;
    let includes = opening_includes(job).unwrap_or_default();
    if includes.is_empty() {
        return Some(prelude);
    }
    let mut clang = Invocation {
        epilogue: includes,
        ..base.clone()
    };
    clang.add(prelude.arguments());
    clang.add([EMPTY]);
    obtain(clang, folder).or(Some(prelude))
}

fn is_among(list: &str, header: &str) -> bool {
    list.split_whitespace()
        .any(|name| name == header || (name.ends_with('/') && header.starts_with(name)))
}

/// The well-known includes that the source starts with, up to the last heavy one. Only comments precede
/// them, so reading them early changes nothing.
fn opening_includes(job: &SourceJob) -> Option<String> {
    let (flags, file) = (&job.options.preprocessor, job.source.files.first()?);
    let folders: Vec<_> = (flags
        .windows(2)
        .filter(|flag| matches!(&*flag[0], "-I" | "-isystem")))
    .map(|flag| Path::new(&flag[1]))
    .collect();
    let users_have = |name: &str| folders.iter().any(|folder| folder.join(name).exists());
    if flags.iter().any(|flag| flag == "-include") || LIBRARY_FOLDERS.into_iter().any(users_have) {
        return None;
    }
    let bytes = fs::read(file).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let (mut rest, mut lines, mut end) = (text.trim_start_matches('\u{feff}'), String::new(), 0);
    while let Some((header, is_quoted, after)) = next_include(rest) {
        let is_users = users_have(header) || (is_quoted && file.with_file_name(header).exists());
        if is_users
            || ![IN_PRELUDE, LIGHT, HEAVY]
                .iter()
                .any(|list| is_among(list, header))
        {
            break;
        }
        if !is_among(IN_PRELUDE, header) {
            lines += &format!("#include <{header}>\n");
        }
        end = if is_among(HEAVY, header) {
            lines.len()
        } else {
            end
        };
        rest = after;
    }
    lines.truncate(end);
    Some(lines)
}

/// If an include comes next but for comments: its header, whether that is in quotes, and the text after it.
fn next_include(mut text: &str) -> Option<(&str, bool, &str)> {
    loop {
        text = text.trim_start();
        if let Some(comment) = text.strip_prefix("//") {
            text = comment
                .split_once('\n')
                .filter(|(line, _)| !line.trim_end().ends_with('\\'))?
                .1;
        } else if let Some(comment) = text.strip_prefix("/*") {
            text = comment.split_once("*/")?.1;
        } else {
            let name = text
                .strip_prefix('#')?
                .trim_start()
                .strip_prefix("include")?
                .trim_start();
            let (header, rest) = name.strip_prefix(['<', '"'])?.split_once(['>', '"'])?;
            return Some((header, name.starts_with('"'), rest));
        }
    }
}

/// What `clang` precompiles to, made now unless it is there and fresh.
fn obtain(mut clang: Invocation, folder: &Path) -> Option<Precompiled> {
    let mut key = blake3::Hasher::new();
    let contents = clang.files.iter().map(|(_, contents)| *contents);
    for text in contents.chain([
        &*kpipe_llvm::version(),
        kpipe_protocol::VERSION,
        &clang.epilogue,
    ]) {
        key.update(text.as_bytes());
    }
    for argument in &clang.arguments {
        key.update(argument.as_bytes_with_nul());
    }
    let path = folder
        .join(&key.finalize().to_hex()[..32])
        .with_extension("pch");
    let stamps = path.with_extension("stamps");
    if is_fresh(&stamps) {
        // Its time is that of the last use.
        let _ = File::open(&stamps).and_then(|file| file.set_modified(SystemTime::now()));
        return Some(Precompiled(path));
    }
    fs::create_dir_all(folder).ok()?;
    // One process makes it, and the others wait. clang writes it under another name first.
    let lock = File::options()
        .append(true)
        .create(true)
        .open(&stamps)
        .ok()?;
    lock.lock().ok()?;
    if !is_fresh(&stamps) {
        clang.add([
            Path::new("-fpch-instantiate-templates"),
            Path::new("-o"),
            &path,
        ]);
        let outcome = clang.job().precompile();
        if outcome.result.is_none() {
            let _ = fs::remove_file(&stamps);
            return None;
        }
        let files = outcome
            .inputs
            .iter()
            .filter(|input| !input.starts_with(EMBEDDED))
            .chain([&path]);
        let list: Vec<_> = files.map(|file| (file, stamp(file))).collect();
        fs::write(&stamps, serde_json::to_vec(&list).ok()?).ok()?;
        trim(folder, FOLDER_BYTES);
    }
    Some(Precompiled(path))
}

type Stamp = Option<(u64, i64, i64)>;

fn stamp(file: &Path) -> Stamp {
    file.metadata()
        .ok()
        .map(|found| (found.size(), found.mtime(), found.mtime_nsec()))
}

fn is_fresh(stamps: &Path) -> bool {
    let list = fs::read(stamps)
        .ok()
        .and_then(|json| serde_json::from_slice::<Vec<(PathBuf, Stamp)>>(&json).ok());
    list.is_some_and(|list| list.iter().all(|(file, then)| stamp(file) == *then))
}

fn trim(folder: &Path, mut room: u64) {
    let files = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let mut headers: Vec<_> = files
        .filter(|file| file.extension().is_some_and(|end| end == "pch"))
        .collect();
    headers.sort_by_cached_key(|header| {
        header
            .with_extension("stamps")
            .metadata()
            .and_then(|found| found.modified())
            .ok()
    });
    for header in headers.iter().rev() {
        room = room.saturating_sub(header.metadata().map_or(0, |found| found.size()));
        if room == 0 {
            let _ = fs::remove_file(header)
                .and_then(|()| fs::remove_file(header.with_extension("stamps")));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn the_headers_used_longest_ago_go_first() {
        let folder = tempfile::tempdir().unwrap();
        let file = |name: &str, end| folder.path().join(name).with_extension(end);
        for (name, used) in [("a", 3), ("b", 1), ("c", 2)] {
            fs::write(file(name, "pch"), [0; 10]).unwrap();
            let time = SystemTime::UNIX_EPOCH + Duration::from_secs(used);
            File::create(file(name, "stamps"))
                .unwrap()
                .set_modified(time)
                .unwrap();
        }
        trim(folder.path(), 25);
        assert_eq!(
            ["a", "b", "c"].map(|name| file(name, "pch").exists()),
            [true, false, true]
        );
    }

    #[test]
    fn only_comments_may_precede_an_include() {
        assert_eq!(
            next_include("/* a */ // b\r\n # include\"x.h\" y"),
            Some(("x.h", true, " y"))
        );
        assert_eq!(next_include("#define A\n#include <x.h>"), None);
        assert_eq!(next_include("// a \\\n#include <x.h>"), None);
    }
}
