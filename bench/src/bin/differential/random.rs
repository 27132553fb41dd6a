//! Random programs. A plan is a tree of seeds, so a program stays valid when any step is left out.

use fastrand::Rng;

use crate::draft::{Draft, Known, Value};
use crate::operations::{Family, Operation};
use crate::program::Program;
use crate::types::{self, Ty, int};

#[derive(Clone)]
pub struct Step {
    seed: u64,
    kind: Kind,
}

#[derive(Clone)]
enum Kind {
    Operation,
    /// A new input, of the type that the operation would give.
    Input,
    /// A branch with two arms, or a switch with more.
    Branch(Vec<Vec<Step>>),
    Loop(Vec<Step>),
}

pub fn plan(seed: u64) -> Vec<Step> {
    let mut rng = Rng::with_seed(seed);
    let count = rng.usize(4..=10);
    steps(&mut rng, count, 2)
}

fn steps(rng: &mut Rng, count: usize, depth: u32) -> Vec<Step> {
    let step = |rng: &mut Rng| {
        let inner = |rng: &mut Rng| {
            let count = rng.usize(1..=2);
            steps(rng, count, depth - 1)
        };
        let kind = match rng.u32(..24) {
            0 if depth > 0 => Kind::Loop(inner(rng)),
            1 if depth > 0 => Kind::Branch((0..rng.usize(2..=4)).map(|_| inner(rng)).collect()),
            _ => Kind::Operation,
        };
        Step {
            seed: rng.u64(..),
            kind,
        }
    };
    (0..count).map(|_| step(rng)).collect()
}

/// Each plan that one small change makes of this one.
pub fn simpler(plan: &[Step]) -> Vec<Vec<Step>> {
    let mut plans = Vec::new();
    for (index, step) in plan.iter().enumerate() {
        let with_kind = |kind| {
            vec![Step {
                kind,
                seed: step.seed,
            }]
        };
        let mut replacements = vec![Vec::new()];
        match &step.kind {
            Kind::Input => {}
            Kind::Operation => replacements.push(with_kind(Kind::Input)),
            Kind::Loop(body) => {
                replacements.push(body.clone());
                replacements.extend(
                    simpler(body)
                        .into_iter()
                        .map(|body| with_kind(Kind::Loop(body))),
                );
            }
            Kind::Branch(arms) => {
                replacements.extend(arms.iter().cloned());
                for (number, arm) in arms.iter().enumerate() {
                    for arm in simpler(arm) {
                        let mut arms = arms.clone();
                        arms[number] = arm;
                        replacements.push(with_kind(Kind::Branch(arms)));
                    }
                }
            }
        }
        let (before, after) = (&plan[..index], &plan[index + 1..]);
        plans.extend(
            replacements
                .iter()
                .map(|middle| [before, middle, after].concat()),
        );
    }
    plans
}

pub struct Writer<'a> {
    families: &'a [Family],
    types: Vec<Ty>,
}

impl<'a> Writer<'a> {
    pub fn new(families: &'a [Family]) -> Self {
        let mut types = types::all();
        // The types of ordinary code have the most patterns in the back end.
        let is_common = |ty: &&Ty| {
            ty.lane()
                .is_some_and(|lane| lane.is_regular() && lane.bits() <= 64)
        };
        let common: Vec<_> = types
            .iter()
            .filter(is_common)
            .filter(|ty| ty.room() <= 8)
            .cloned()
            .collect();
        for _ in 0..4 {
            types.extend(common.iter().cloned());
        }
        Self { families, types }
    }

    pub fn write(&self, name: &str, title: String, plan: &[Step]) -> Program {
        let mut draft = Draft::new(name, 0);
        draft.known = Some(Vec::new());
        self.scope(&mut draft, plan, |_| ());
        draft.finish(title, 0)
    }

    /// Writes the steps, then `end`. Results that nothing took become outputs.
    fn scope<T>(&self, draft: &mut Draft, steps: &[Step], end: impl FnOnce(&mut Draft) -> T) -> T {
        let outer = known(draft).len();
        for step in steps {
            draft.rng = Rng::with_seed(step.seed);
            let value = self.step(draft, &step.kind);
            known(draft).push(Known {
                id: step.seed,
                value,
                is_used: false,
            });
        }
        let result = end(draft);
        for inner in known(draft).split_off(outer) {
            if !inner.is_used {
                draft.output(&inner.value);
            }
        }
        result
    }

    fn step(&self, draft: &mut Draft, kind: &Kind) -> Value {
        if let Kind::Input = kind {
            let ty = self.step(&mut draft.clone(), &Kind::Operation).ty;
            return draft.input(&ty);
        }
        let ty = self.types[draft.rng.usize(..self.types.len())].clone();
        let earlier = if draft.rng.u32(..6) > 0 {
            draft.pick(|ty| ty.room() <= 128 && !is_misloaded_by_x86(ty))
        } else {
            None
        };
        let first = earlier.unwrap_or_else(|| draft.input(&ty));
        match kind {
            Kind::Branch(arms) => self.branch(draft, &first.ty, arms),
            Kind::Loop(body) => self.repeat(draft, &first, body),
            _ => (self.operation(&mut draft.rng, &first.ty).emit)(draft, &first),
        }
    }

    fn operation(&self, rng: &mut Rng, ty: &Ty) -> &Operation {
        let weighted = self
            .families
            .iter()
            .flat_map(|family| std::iter::repeat_n(family, family.weight));
        let weighted: Vec<_> = weighted.collect();
        loop {
            let operations = weighted[rng.usize(..weighted.len())].operations.iter();
            let suited: Vec<_> = operations
                .filter(|operation| (operation.takes)(ty))
                .collect();
            if let Some(operation) = rng.choice(suited) {
                return operation;
            }
        }
    }

    fn branch(&self, draft: &mut Draft, ty: &Ty, arms: &[Vec<Step>]) -> Value {
        let labels: Vec<_> = arms.iter().map(|_| draft.new_name()).collect();
        if let [yes, no] = &labels[..] {
            let condition = draft.operand(&int(1));
            draft.line(format!("br {condition}, label {yes}, label {no}"));
        } else {
            let choice = draft.index_below(labels.len());
            let cases = labels.iter().enumerate().skip(1);
            let cases: String = cases
                .map(|(case, label)| format!(" i32 {case}, label {label}"))
                .collect();
            draft.line(format!("switch {choice}, label {} [{cases} ]", labels[0]));
        }
        let (end, mut incoming) = (draft.new_name(), Vec::new());
        for (label, arm) in labels.iter().zip(arms) {
            draft.begin_block(label);
            let value = self.scope(draft, arm, |draft| draft.operand(ty));
            incoming.push(format!("[{}, {}]", value.name, draft.block));
            draft.line(format!("br label {end}"));
        }
        draft.begin_block(&end);
        draft.emit(ty, format!("phi {ty} {}", incoming.join(", ")))
    }

    /// A loop that carries a value round, up to four times, each thread as often as its input says.
    fn repeat(&self, draft: &mut Draft, first: &Value, body: &[Step]) -> Value {
        let (ty, last_round) = (&first.ty, draft.index_below(4));
        let [head, latch, end, next, next_round] = [(); 5].map(|()| draft.new_name());
        let before = draft.block.clone();
        draft.line(format!("br label {head}"));
        draft.begin_block(&head);
        let round = draft.emit(
            &int(32),
            format!("phi i32 [0, {before}], [{next_round}, {latch}]"),
        );
        let carried = draft.emit(
            ty,
            format!("phi {ty} [{}, {before}], [{next}, {latch}]", first.name),
        );
        let outer = known(draft).len();
        for value in [round.clone(), carried] {
            let id = draft.rng.u64(..);
            known(draft).push(Known {
                id,
                value,
                is_used: false,
            });
        }
        let result = self.scope(draft, body, |draft| draft.operand(ty));
        known(draft).truncate(outer);
        draft.line(format!("br label {latch}"));
        draft.begin_block(&latch);
        draft.line(format!("{next} = freeze {result}"));
        draft.line(format!("{next_round} = add {round}, 1"));
        let goes_on = draft.compare("icmp ult", &round, &last_round);
        draft.line(format!("br {goes_on}, label {head}, label {end}"));
        draft.begin_block(&end);
        Value::named(ty, next)
    }
}

/// Its back end gives each lane of a `<24 x i7>` the first byte.
fn is_misloaded_by_x86(ty: &Ty) -> bool {
    let bits = ty.lane().map_or(8, |lane| lane.bits());
    let fills_bytes = (bits * ty.lanes()).is_multiple_of(8);
    bits > 1 && !bits.is_multiple_of(8) && fills_bytes && !ty.lanes().is_power_of_two()
}

fn known(draft: &mut Draft) -> &mut Vec<Known> {
    draft.known.get_or_insert_default()
}
