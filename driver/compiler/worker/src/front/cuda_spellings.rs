//! Lets clang say which kernel a launch's spelling means, and so instantiates the templates that it names.
//!
//! ```text
//! reduce<unsigned, 256>   =>   void __kpipe_probe0() { auto *__kernel = reduce<unsigned, 256>; }
//! ```

use kpipe_formats::diagnostic::Diagnostic;
use kpipe_llvm::clang::{Finding, Outcome, PROBE};
use kpipe_llvm::ir::Function;
use kpipe_llvm::{Level, Message, OwnedModule};
use kpipe_protocol::SourceJob;
use kpipe_protocol::names::{KernelFilter, overload, source_name};

use crate::diagnostics;

/// The metadata on a kernel that holds its other spellings, one a line.
const SPELLINGS: &str = "kpipe.spellings";

type Compiled<'c> = Outcome<OwnedModule<'c>>;

/// How launches spell the kernel, where that is not its name.
pub fn of(kernel: Function<'_>) -> Vec<String> {
    kernel
        .note(SPELLINGS)
        .iter()
        .flat_map(|note| note.lines())
        .map(str::to_owned)
        .collect()
}

#[derive(Clone)]
struct Probe<'j> {
    number: usize,
    spelling: &'j str,
    /// What precedes the first bracket, with any namespaces that had to be added.
    name: String,
    /// The template arguments and the parameters, each with its brackets or empty. `None` if malformed.
    lists: Option<(&'j str, &'j str)>,
}

impl<'j> Probe<'j> {
    fn new((number, spelling): (usize, &'j str)) -> Self {
        let (name, lists) = spelling.split_at(spelling.find(['<', '(']).unwrap_or(spelling.len()));
        let is_name = name
            .chars()
            .all(|letter| letter.is_alphanumeric() || "_: ".contains(letter));
        Self {
            number,
            spelling,
            name: squeeze(name),
            lists: split_lists(lists.trim_end()).filter(|_| is_name),
        }
    }

    fn function(&self) -> String {
        format!("{PROBE}{}", self.number)
    }

    fn code(&self) -> String {
        let variable = match self.lists {
            None | Some(("", "")) => return String::new(),
            Some((arguments, "")) => format!("auto *__kernel = {}{arguments}", self.name),
            Some((arguments, parameters)) => {
                format!("void (*__kernel){parameters} = {}{arguments}", self.name)
            }
        };
        format!(
            "#line 1 \"{0}\"\nvoid {0}() {{ {variable}; }}\n",
            self.function()
        )
    }

    /// Whether it ends a qualified name.
    fn ends(&self, qualified: &str) -> bool {
        format!("::{qualified}").ends_with(&format!("::{}", self.name.trim_start_matches("::")))
    }

    fn own_error<'o>(&self, outcome: &'o Compiled<'_>) -> Option<&'o Message> {
        outcome.findings.iter().find_map(|finding| match finding {
            Finding::HostError(error) if error.place.file == self.function() => Some(error),
            _ => None,
        })
    }

    fn symbol<'o>(&self, outcome: &'o Compiled<'_>) -> Option<&'o str> {
        // After a slip, clang carries on with what it takes to be meant.
        if self.own_error(outcome).is_some() {
            return None;
        }
        outcome.findings.iter().find_map(|finding| match finding {
            Finding::Probe(found) if found.body == self.function() => Some(found.symbol.as_str()),
            _ => None,
        })
    }

    /// The templates that it may be about, one for each name.
    fn templates<'o>(&self, outcome: &'o Compiled<'_>) -> Vec<&'o Message> {
        let templates = outcome.findings.iter().filter_map(|finding| match finding {
            Finding::KernelTemplate(template) if self.ends(&template.body) => Some(template),
            _ => None,
        });
        let mut templates: Vec<_> = templates.collect();
        templates.sort_by_key(|template| &template.body);
        templates.dedup_by_key(|template| &template.body);
        match templates
            .iter()
            .find(|template| template.body == self.name.trim_start_matches("::"))
        {
            Some(&exact) => vec![exact],
            None => templates,
        }
    }

    fn names_kernel_of(&self, outcome: &Compiled<'_>) -> bool {
        let (wanted, globs) = (squeeze(self.spelling), [self.spelling.to_owned()]);
        let filter = KernelFilter::new(&globs);
        let is_it = |kernel: &Function<'_>| {
            let name = source_name(&kernel.name());
            let spellings = [
                &name,
                name.split('<').next().unwrap_or_default(),
                &overload(&kernel.name()).unwrap_or_default(),
            ];
            filter.accepts(&name)
                || spellings.iter().any(|spelling| {
                    format!("::{}", squeeze(spelling)).ends_with(&format!("::{wanted}"))
                })
        };
        self.symbol(outcome).is_some()
            || outcome
                .result
                .iter()
                .any(|module| module.ir().kernels().iter().any(is_it))
    }

    fn error<'m>(
        &self,
        template: &Message,
        reasons: impl Iterator<Item = &'m Message>,
        job: &SourceJob,
    ) -> Diagnostic {
        let reason = match (
            self.lists,
            reasons
                .into_iter()
                .find(|reason| reason.level == Level::Error),
        ) {
            (None, _) => "it is not of the form `name<arguments>`".to_owned(),
            (Some(("<>", _)), _) => "it lacks the template arguments".to_owned(),
            (_, Some(reason)) if reason.body.contains("overloaded function") => {
                "these arguments suit no template of that name, or several".to_owned()
            }
            (_, Some(reason)) if reason.place.file.starts_with(PROBE) => reason.body.clone(),
            (_, Some(reason)) => {
                format!(
                    "{}:{}: {}",
                    reason.place.file, reason.place.line, reason.body
                )
            }
            (_, None) => "it names no kernel".to_owned(),
        };
        Diagnostic::error("bad-instantiation", format!("cannot instantiate `{}`: {reason}", self.spelling))
            .at(diagnostics::location(&template.place, &job.source.name))
            .help("spell it as code at the end of the file would; parameter types may follow, to tell overloads apart")
    }
}

fn squeeze(spelling: &str) -> String {
    spelling.split_whitespace().collect()
}

/// Splits `<...>(...)`. It goes into source code, so it must be just that, with nothing that ends a
/// statement or starts a comment, a string or a directive.
fn split_lists(lists: &str) -> Option<(&str, &str)> {
    let is_harmless =
        |letter: char| letter.is_alphanumeric() || "_ :,<>()[]*/&|^~!+-.'".contains(letter);
    if !lists.chars().all(is_harmless) || lists.contains("//") || lists.contains("/*") {
        return None;
    }
    let (mut open, mut ends) = (Vec::new(), Vec::new());
    for (at, byte) in lists.replace("<<", "--").bytes().enumerate() {
        match (byte, open.last()) {
            (b'(', _) | (b'<', None | Some(b'<')) => open.push(byte),
            (b')', Some(b'(')) | (b'>', Some(b'<')) => {
                open.pop();
                ends.extend(open.is_empty().then_some(at + 1));
            }
            (b' ', _) => {}
            (b')', _) | (_, None) => return None,
            _ => {}
        }
    }
    let (arguments, parameters) = lists.split_at(
        *ends
            .first()
            .filter(|_| lists.starts_with('<'))
            .unwrap_or(&0),
    );
    let count =
        usize::from(!arguments.is_empty()) + usize::from(parameters.trim().starts_with('('));
    (open.is_empty() && ends.len() == count).then_some((arguments, parameters.trim()))
}

/// Compiles with `run`, which puts its argument at the end of the source. Also gives each spelling that is
/// about a template of this source and can't be instantiated.
pub fn instantiate<'c>(
    job: &SourceJob,
    run: &mut dyn FnMut(String) -> Compiled<'c>,
) -> (Compiled<'c>, Vec<(String, Diagnostic)>) {
    let mut spellings: Vec<_> = job
        .launched
        .iter()
        .chain(&job.kernel_globs)
        .map(String::as_str)
        .collect();
    spellings.sort_unstable();
    spellings.dedup();
    let mut probes: Vec<_> = spellings.into_iter().enumerate().map(Probe::new).collect();
    let code = |probes: &[Probe<'_>]| probes.iter().map(Probe::code).collect::<String>();

    // As a rule, this one run is all.
    let mut outcome = run(code(&probes));
    let mut misspelt = Vec::new();
    let mut is_complete = outcome.result.is_some();
    let has_failed = !is_complete;
    if has_failed && !code(&probes).is_empty() {
        outcome = run(String::new());
    }
    if outcome.result.is_none() {
        return (outcome, misspelt);
    }
    // The others are tried one by one, so that an error in one instance costs only that.
    probes.retain_mut(|probe| {
        let templates = probe.templates(&outcome);
        let Some(template) = templates
            .first()
            .filter(|_| !probe.names_kernel_of(&outcome))
        else {
            return !has_failed || probe.code().is_empty() || run(probe.code()).result.is_some();
        };
        if templates.len() > 1 {
            misspelt.push((
                probe.spelling.to_owned(),
                ambiguous(probe.spelling, &templates, job),
            ));
            return false;
        }
        probe.name.clone_from(&template.body);
        probe.lists = probe
            .lists
            .map(|lists| if lists == ("", "") { ("<>", "") } else { lists });
        let alone = run(probe.code());
        let works = alone.result.is_some() && probe.symbol(&alone).is_some();
        is_complete = false;
        if !works {
            let error = probe.error(
                template,
                probe.own_error(&alone).into_iter().chain(&alone.messages),
                job,
            );
            misspelt.push((probe.spelling.to_owned(), error));
        }
        works
    });
    if !is_complete {
        outcome = run(code(&probes));
    }
    probes
        .iter()
        .for_each(|probe| note_spelling(probe, &outcome));
    (outcome, misspelt)
}

fn ambiguous(spelling: &str, templates: &[&Message], job: &SourceJob) -> Diagnostic {
    let names: Vec<_> = templates
        .iter()
        .map(|template| format!("`{}`", template.body))
        .collect();
    let message = format!(
        "the kernel name `{spelling}` is ambiguous: it may be {}",
        names.join(" or ")
    );
    Diagnostic::error("ambiguous-kernel", message)
        .at(diagnostics::location(&templates[0].place, &job.source.name))
        .help("write its namespace too")
}

fn note_spelling(probe: &Probe<'_>, outcome: &Compiled<'_>) {
    let kernel = probe
        .symbol(outcome)
        .and_then(|symbol| outcome.result.as_ref()?.ir().function(symbol));
    if let Some(kernel) = kernel.filter(|kernel| source_name(&kernel.name()) != probe.spelling) {
        let mut spellings = of(kernel);
        spellings.push(probe.spelling.to_owned());
        kernel.set_note(SPELLINGS, Some(&spellings.join("\n")));
    }
}

#[cfg(test)]
mod tests {
    use super::split_lists;

    #[test]
    fn only_two_bracketed_lists_reach_the_compiler() {
        assert_eq!(
            split_lists("<a<b>, (1 > 2), 1 << 4> (int *)"),
            Some(("<a<b>, (1 > 2), 1 << 4>", "(int *)"))
        );
        assert_eq!(split_lists("(a<b>)"), Some(("", "(a<b>)")));
        for bad in [
            "<1>; int x",
            "<1>, y<2>",
            "<1><2>",
            "<1",
            "<1)>",
            "<1 /* > */>",
            "(a)(b)",
            "<1>\n#error",
        ] {
            assert_eq!(split_lists(bad), None, "{bad}");
        }
    }
}
