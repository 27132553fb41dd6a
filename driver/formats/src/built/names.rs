//! File names made from users' names: readable, harmless in a shell, and distinct on any file system.

use std::collections::HashMap;
use std::path::Path;

use crate::unit::Unit;

/// Of each part of a name. File systems take 255 in all.
const PART_BYTES: usize = 80;

#[derive(Default)]
pub(super) struct Names {
    /// How often each was asked for, in lower case.
    taken: HashMap<String, usize>,
}

impl Names {
    /// `SOURCE.KERNEL.ARCH`, after the unit's first kernel.
    pub(super) fn unit_stem(&mut self, unit: &Unit) -> String {
        let source = Path::new(&unit.source)
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        let kernel = unit
            .kernels
            .first()
            .map_or("", |kernel| &kernel.signature.name);
        self.claim(
            &format!("{}.{}", plain(&source), plain(kernel)),
            &format!(".{}", unit.arch),
        )
    }

    pub(super) fn input(&mut self, written: &str) -> String {
        let path = Path::new(written);
        let stem = plain(&path.file_stem().unwrap_or_default().to_string_lossy());
        let extension = path
            .extension()
            .map(|extension| format!(".{}", plain(&extension.to_string_lossy())));
        self.claim(&format!("inputs/{stem}"), &extension.unwrap_or_default())
    }

    /// A repeat gets `-2`, `-3`. No other name can look like that, since [`plain`] leaves no hyphen.
    fn claim(&mut self, stem: &str, ending: &str) -> String {
        let uses = self
            .taken
            .entry(format!("{stem}{ending}").to_lowercase())
            .or_default();
        *uses += 1;
        if *uses == 1 {
            format!("{stem}{ending}")
        } else {
            format!("{stem}-{uses}{ending}")
        }
    }
}

/// `ns::sum<float, 4>` becomes `ns_sum_float_4`.
fn plain(name: &str) -> String {
    let words: Vec<_> = name
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
        .collect();
    let joined = if words.is_empty() {
        "_".to_owned()
    } else {
        words.join("_")
    };
    joined
        .char_indices()
        .take_while(|(at, _)| *at < PART_BYTES)
        .map(|(_, c)| c)
        .collect()
}
