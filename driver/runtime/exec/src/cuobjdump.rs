//! NVIDIA's `cuobjdump`, which is the published way into a fat binary.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use kpipe_core::code::Code;
use kpipe_core::diagnostic::Diagnostic;

const IMAGE_FILE: &str = "image";

pub struct Cuobjdump(PathBuf);

impl Cuobjdump {
    /// The link that `kpipe exec` makes in its folder, if it has found the tool.
    pub fn in_folder(folder: &Path) -> Self {
        Self(folder.join("cuobjdump"))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub(crate) fn ptx_files(&self, fat_binary: &[u8]) -> Result<Vec<Vec<u8>>, Diagnostic> {
        Ok(self.run(&["--extract-ptx", "all"], fat_binary)?.1)
    }

    pub(crate) fn cubins(&self, fat_binary: &[u8]) -> Result<Vec<Vec<u8>>, Diagnostic> {
        Ok(self.run(&["--extract-elf", "all"], fat_binary)?.1)
    }

    /// What ptxas gave each kernel for which the image has machine code.
    pub fn registers(&self, image: &[u8]) -> HashMap<String, u32> {
        let listed = self.run(&["--dump-resource-usage"], image);
        let (listing, _) = listed.unwrap_or_default();
        let parse = |text: &str| {
            let (entry, usage) = text.split_once(':')?;
            let count = usage.split_whitespace().next()?.strip_prefix("REG:")?;
            Some((entry.to_owned(), count.parse().ok()?))
        };
        listing.split("Function ").filter_map(parse).collect()
    }

    /// What it printed, and the files that it wrote.
    fn run(&self, flags: &[&str], image: &[u8]) -> Result<(String, Vec<Vec<u8>>), Diagnostic> {
        if !self.0.exists() {
            return Err(Code::MissingTool
                .error("the program holds a fat binary, and NVIDIA's cuobjdump was not found")
                .help("run `kpipe setup` to fetch it"));
        }
        let failed = |error| Code::Io.error(format!("can't run cuobjdump: {error}"));
        let folder = self.0.parent().unwrap_or(Path::new("."));
        let scratch = tempfile::tempdir_in(folder).map_err(failed)?;
        let input = scratch.path().join(IMAGE_FILE);
        fs::write(&input, image).map_err(failed)?;
        let output = Command::new(&self.0)
            .args(flags)
            .arg(IMAGE_FILE)
            .current_dir(&scratch)
            .env_remove("LD_PRELOAD")
            .stdin(Stdio::null())
            .output()
            .map_err(failed)?;
        fs::remove_file(input).map_err(failed)?;
        let mut files = Vec::new();
        for entry in fs::read_dir(&scratch).map_err(failed)? {
            files.push(fs::read(entry.map_err(failed)?.path()).map_err(failed)?);
        }
        Ok((String::from_utf8_lossy(&output.stdout).into_owned(), files))
    }
}
