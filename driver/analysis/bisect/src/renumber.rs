//! Diffs of PTX and of IR in which numbering is no difference.
//!
//! One new instruction shifts the number of every later register. So lines are first matched with their
//! numbers blanked, and the matches say which old name each new name stands for. A line whose operands then
//! still differ has really changed.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use regex_lite::{Captures, Regex};
use similar::{Algorithm, DiffOp, TextDiff};

/// After this a diff is still right, but no longer the shortest.
const PATIENCE: Duration = Duration::from_secs(5);
const CONTEXT_LINES: usize = 3;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns are valid")
}

/// The first group is the name's kind.
static PTX_NAMES: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(%(?:rd|rs|rq|r|fd|f|p|hh|h)|\$L__[A-Za-z_]+|__local_depot|prototype_)\d+(?:_\d+)?\b")
});
static PTX_ENTRY: LazyLock<Regex> = LazyLock::new(|| regex(r"\.entry\s+([\w$%]+)"));
static IR_NAMES: LazyLock<Regex> = LazyLock::new(|| regex(r"([%!#]|^)\d+\b"));
static PTX_NOISE: LazyLock<Regex> = LazyLock::new(|| regex(r"^\.(loc|file)\s|^\.reg\s.*<\d+>;$"));

pub fn ptx(old: &str, new: &str) -> Option<String> {
    let lines = |text: &str| -> Vec<String> {
        let code = text
            .lines()
            .map(|line| line.split("//").next().unwrap_or(line));
        let spaced = code.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
        spaced
            .filter(|line| !line.is_empty() && !PTX_NOISE.is_match(line))
            .collect()
    };
    unified(&lines(old), &lines(new), &PTX_NAMES)
}

/// The lines of PTX outside all entries, and those of each entry by its name. Comments are dropped.
pub fn split_entries(ptx: &str) -> (String, HashMap<&str, String>) {
    let mut shared = String::new();
    let mut entries: HashMap<_, String> = HashMap::new();
    let mut current = None;
    let mut depth = 0;
    for line in ptx.lines() {
        let code = line.split("//").next().unwrap_or(line);
        if let Some(name) = PTX_ENTRY.captures(code).and_then(|found| found.get(1)) {
            current = Some(name.as_str());
        }
        let text = current.map_or(&mut shared, |name| entries.entry(name).or_default());
        text.push_str(code);
        text.push('\n');
        depth += code.matches('{').count() as isize - code.matches('}').count() as isize;
        if depth == 0 && code.contains(['}', ';']) {
            current = None;
        }
    }
    (shared, entries)
}

pub fn ir(old: &str, new: &str) -> Option<String> {
    let lines = |text: &str| -> Vec<String> {
        let code = text
            .lines()
            .map(|line| line.split("; preds =").next().unwrap_or(line).trim_end());
        code.map(str::to_owned).collect()
    };
    unified(&lines(old), &lines(new), &IR_NAMES)
}

/// In the old text's names. A name that only the new text has ends in `'`.
fn unified(old: &[String], new: &[String], names: &Regex) -> Option<String> {
    if old == new {
        return None;
    }
    let blanked = |lines: &[String]| -> Vec<String> {
        lines
            .iter()
            .map(|line| names.replace_all(line, "$1").into_owned())
            .collect()
    };
    let deadline = Some(Instant::now() + PATIENCE);
    let (mut old_name_of, mut taken) = (HashMap::new(), HashSet::new());
    for step in similar::capture_diff_slices_deadline(
        Algorithm::Myers,
        &blanked(old),
        &blanked(new),
        deadline,
    ) {
        let DiffOp::Equal {
            old_index,
            new_index,
            len,
        } = step
        else {
            continue;
        };
        for (old, new) in old[old_index..][..len].iter().zip(&new[new_index..]) {
            for (old, new) in names.find_iter(old).zip(names.find_iter(new)) {
                if !old_name_of.contains_key(new.as_str()) && taken.insert(old.as_str()) {
                    old_name_of.insert(new.as_str(), old.as_str());
                }
            }
        }
    }
    let rename = |name: &Captures| {
        old_name_of
            .get(&name[0])
            .map_or_else(|| format!("{}'", &name[0]), |old| (*old).to_owned())
    };
    let new: String = new
        .iter()
        .map(|line| names.replace_all(line, rename).into_owned() + "\n")
        .collect();
    let old: String = old.iter().map(|line| format!("{line}\n")).collect();
    let diff = TextDiff::configure()
        .timeout(PATIENCE)
        .diff_lines(&old, &new);
    (old != new).then(|| {
        diff.unified_diff()
            .context_radius(CONTEXT_LINES)
            .to_string()
    })
}

#[cfg(test)]
mod tests {
    const OLD: &str = ".reg .b32 %r<4>;\nmov.u32 %r1, %tid.x;\nld.u32 %r2, [a];\n$L__BB0_1:\nsub.s32 %r3, %r1, %r2;\nbra $L__BB0_1;";

    fn changes(new: &str) -> Vec<String> {
        let diff = super::ptx(OLD, new).unwrap_or_default();
        diff.lines()
            .filter(|line| line.starts_with(['+', '-']))
            .map(str::to_owned)
            .collect()
    }

    #[test]
    fn numbering_is_no_change() {
        let new = OLD
            .replace("%r1", "%r17")
            .replace("%r3", "%r1")
            .replace("BB0_1", "BB2_5")
            .replace("<4>", "<18>");
        assert_eq!(super::ptx(OLD, &new), None);
    }

    #[test]
    fn a_new_instruction_is_one_line_though_it_shifts_the_rest() {
        let new = OLD
            .replace("%r3", "%r4")
            .replace("%r2", "%r3")
            .replace("ld.u32", "neg.s32 %r2, %r1;\nld.u32");
        assert_eq!(changes(&new), ["+neg.s32 %r2', %r1;"]);
    }

    #[test]
    fn swapped_operands_are_a_change() {
        let new = OLD.replace("%r1, %r2;", "%r2, %r1;");
        assert_eq!(
            changes(&new),
            ["-sub.s32 %r3, %r1, %r2;", "+sub.s32 %r3, %r2, %r1;"]
        );
    }
}
