//! Writes TOML, and copies parts of the original file.

use std::path::{Component, Path, PathBuf};

use toml::de::{DeTable, DeValue};

pub fn string(text: &str) -> String {
    let escape = |letter: char| match letter {
        '"' | '\\' => format!("\\{letter}"),
        _ if letter.is_control() => format!("\\u{:04x}", u32::from(letter)),
        _ => letter.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

pub fn key(name: &str) -> String {
    let is_bare = |letter: char| letter.is_ascii_alphanumeric() || "_-".contains(letter);
    if !name.is_empty() && name.chars().all(is_bare) {
        name.to_owned()
    } else {
        string(name)
    }
}

pub fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", items.into_iter().collect::<Vec<_>>().join(", "))
}

pub fn entries<'t>(
    table: Option<&'t DeValue<'t>>,
) -> impl Iterator<Item = (&'t str, &'t DeValue<'t>)> {
    let entries = table
        .and_then(DeValue::as_table)
        .into_iter()
        .flat_map(DeTable::iter);
    entries.map(|(key, value)| (&**key.get_ref(), value.get_ref()))
}

pub fn entry<'t>(table: Option<&'t DeValue<'t>>, name: &str) -> Option<&'t DeValue<'t>> {
    entries(table)
        .find(|(key, _)| *key == name)
        .map(|(_, value)| value)
}

/// Copies from a pipeline file to one in another folder.
pub struct Copier {
    /// From the new folder to the old one.
    back: PathBuf,
}

impl Copier {
    /// Both folders are absolute, and have no links.
    pub fn new(old: &Path, new: &Path) -> Self {
        let shared = old
            .components()
            .zip(new.components())
            .take_while(|(one, other)| one == other)
            .count();
        let up = new.components().skip(shared).map(|_| Component::ParentDir);
        // Folders that share only the root won't be moved together.
        let back = if shared > 1 {
            up.chain(old.components().skip(shared)).collect()
        } else {
            old.to_owned()
        };
        Self { back }
    }

    pub fn path(&self, old: impl AsRef<Path>) -> String {
        self.back.join(old).to_string_lossy().into_owned()
    }

    /// The value of the key `name`.
    pub fn value(&self, name: &str, value: &DeValue<'_>) -> String {
        match value {
            DeValue::String(text) if matches!(name, "file" | "plugins") => {
                string(&self.path(&**text))
            }
            DeValue::String(text) => string(text),
            DeValue::Integer(number) => number.to_string(),
            DeValue::Float(number) => number.to_string(),
            DeValue::Boolean(flag) => flag.to_string(),
            DeValue::Datetime(time) => time.to_string(),
            DeValue::Array(items) => {
                list(items.iter().map(|item| self.value(name, item.get_ref())))
            }
            DeValue::Table(_) => {
                let pairs: Vec<_> = entries(Some(value))
                    .map(|(name, value)| self.pair(name, value))
                    .collect();
                format!("{{ {} }}", pairs.join(", "))
            }
        }
    }

    pub fn pair(&self, name: &str, value: &DeValue<'_>) -> String {
        format!("{} = {}", key(name), self.value(name, value))
    }

    pub fn table<'t>(&self, header: &str, table: &'t DeValue<'t>) -> String {
        let pairs =
            entries(Some(table)).map(|(name, value)| format!("\n{}", self.pair(name, value)));
        format!("[{header}]{}", pairs.collect::<String>())
    }
}
