//! CUDA's functions that OpenCL lacks, written in OpenCL C. A translation gets those that it calls.
//!
//! Blank lines separate the helpers of a file. One that starts with lines such as `@T,N int,32 long,64` exists once
//! for each choice, with `$T` and `$N` filled in. CUDA's `__name` or `name` is served by the helper `cuda_name` or
//! `cuda_name_TYPE` whose parameters and result have its types.

use std::collections::HashMap;
use std::sync::LazyLock;

const FILES: [&str; 5] = [
    include_str!("atomics.cl"),
    include_str!("halves.cl"),
    include_str!("integers.cl"),
    include_str!("maths.cl"),
    include_str!("warps.cl"),
];

pub struct Helper {
    pub name: String,
    pub text: String,
    /// The types of a function's result and parameters.
    pub signature: Vec<String>,
}

impl Helper {
    fn parse(text: String) -> Self {
        let code = code(&text);
        let code = code.trim_end();
        let is_gap = |letter: char| !letter.is_alphanumeric() && letter != '_';
        let last_word = |text: &str| text.rsplit(is_gap).next().unwrap_or_default().to_owned();
        if code.starts_with("typedef") {
            let name = last_word(code.trim_end_matches(';'));
            let signature = Vec::new();
            return Self {
                name,
                text,
                signature,
            };
        }
        let code = code.replace("__attribute__((overloadable)) ", "");
        let (head, rest) = code.split_once('(').unwrap_or_default();
        let parameters = rest.split(')').next().unwrap_or_default().split(',');
        let declared = [head].into_iter().chain(parameters);
        let types = declared.filter_map(|one| Some(one.trim().rsplit_once(' ')?.0.to_owned()));
        Self {
            name: last_word(head),
            signature: types.collect(),
            text,
        }
    }

    /// The identifiers in its code.
    pub fn words(&self) -> Vec<String> {
        let code = code(&self.text);
        let words = code.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        words.map(str::to_owned).collect()
    }
}

/// Without comments and directives.
fn code(text: &str) -> String {
    let is_code = |line: &&str| !line.trim_start().starts_with(['/', '#']);
    text.lines().filter(is_code).collect::<Vec<_>>().join("\n")
}

fn instances(text: &str) -> Vec<String> {
    let Some((choices, rest)) = text.strip_prefix('@').and_then(|it| it.split_once('\n')) else {
        return vec![text.to_owned()];
    };
    let mut choices = choices.split(' ');
    let names = choices.next().unwrap_or_default();
    let fill = |choice: &str| {
        let pairs = names.split(',').zip(choice.split(','));
        pairs.fold(rest.to_owned(), |text, (name, value)| {
            text.replace(&format!("${name}"), value)
        })
    };
    choices
        .flat_map(|choice| instances(&fill(choice)))
        .collect()
}

static HELPERS: LazyLock<HashMap<String, Helper>> = LazyLock::new(|| {
    // A file's first paragraph says what it is about.
    let paragraphs = FILES
        .iter()
        .flat_map(|file| file.trim_end().split("\n\n").skip(1));
    let helpers = paragraphs.flat_map(instances).map(Helper::parse);
    helpers
        .map(|helper| (helper.name.clone(), helper))
        .collect()
});

pub fn find(name: &str) -> Option<&'static Helper> {
    HELPERS.get(name)
}

/// Every helper, each after those that it needs.
pub fn all() -> Vec<&'static Helper> {
    let mut names: Vec<_> = HELPERS.keys().collect();
    names.sort();
    let mut all = Vec::new();
    names.into_iter().for_each(|name| add(name, &mut all));
    all
}

/// Adds a helper after those that it needs, if there is one of that name and it is missing.
pub fn add(name: &str, used: &mut Vec<&'static Helper>) {
    let is_new = |helper: &&Helper| used.iter().all(|other| other.name != helper.name);
    if let Some(helper) = find(name).filter(is_new) {
        for word in helper.words().iter().filter(|word| *word != name) {
            add(word, used);
        }
        used.push(helper);
    }
}
