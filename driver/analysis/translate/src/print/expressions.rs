//! Expressions, with the brackets and casts that C needs and the line breaks that the source has.

use super::instances::Instance;
use super::needs::Need;
use super::{Printer, WIDTH};
use crate::c::{Expr, Kind, LANES, Op, Scalar, Storage};
use crate::helpers;
use crate::source::Span;
use crate::spaces::Space;

/// With its precedence.
pub type Text = (String, u8);

pub const COMMA: u8 = 1;
const ASSIGNMENT: u8 = 2;
const CONDITIONAL: u8 = 3;
const UNARY: u8 = 14;
pub const PRIMARY: u8 = 15;

fn precedence(operator: &str) -> u8 {
    match operator {
        "||" => 4,
        "&&" => 5,
        "|" => 6,
        "^" => 7,
        "&" => 8,
        "==" | "!=" => 9,
        "<" | ">" | "<=" | ">=" => 10,
        "<<" | ">>" => 11,
        "+" | "-" => 12,
        _ => 13,
    }
}

fn is_idle_cast(expr: &Expr) -> bool {
    expr.is_implicit_cast() && expr.expands.is_none()
}

/// Below the implicit casts that change no value.
fn same_value(expr: &Expr) -> &Expr {
    let Some(inner) = expr.args.first().filter(|_| is_idle_cast(expr)) else {
        return expr;
    };
    let is_small = match &inner.op {
        Op::Builtin(_) => inner.is_index() && expr.ty.scalar() == Some(Scalar::UInt),
        op => matches!(op, Op::Enumerator(..)),
    };
    let widens = inner
        .ty
        .scalar()
        .zip(expr.ty.scalar())
        .is_some_and(|(from, to)| {
            !to.is_float() && from.size() < to.size() && (to.is_signed() || !from.is_signed())
        });
    if is_small || widens {
        same_value(inner)
    } else {
        expr
    }
}

/// For where C converts to the expression's type by itself.
fn unconverted(expr: &Expr) -> &Expr {
    if is_idle_cast(expr) {
        same_value(&expr.args[0])
    } else {
        expr
    }
}

/// Two operands, without the casts that C's usual conversions make.
fn operands<'e>(left: &'e Expr, right: &'e Expr) -> (&'e Expr, &'e Expr) {
    let common = |(left, right): (&Expr, &Expr)| Some(left.ty.scalar()?.common(right.ty.scalar()?));
    if left
        .ty
        .scalar()
        .zip(right.ty.scalar())
        .is_none_or(|(one, other)| one.min(other) < Scalar::Int)
    {
        return (same_value(left), same_value(right));
    }
    let (bare_left, bare_right) = (unconverted(left), unconverted(right));
    let choices = [
        (bare_left, bare_right),
        (left, bare_right),
        (bare_left, right),
    ];
    let mut same = choices
        .into_iter()
        .filter(|&pair| common(pair) == common((left, right)));
    same.next().unwrap_or((left, right))
}

/// One operand, without the cast that C's promotion makes.
fn promoted(expr: &Expr) -> &Expr {
    let bare = same_value(expr);
    if bare.ty.scalar().map(Scalar::promoted) == expr.ty.scalar() {
        bare
    } else {
        expr
    }
}

fn integer(value: i128, digits: Option<&str>, ty: Option<Scalar>) -> Text {
    let suffix = match ty {
        Some(Scalar::Bool) => return ((value != 0).to_string(), PRIMARY),
        Some(Scalar::Int) if value == i32::MIN.into() => return ("INT_MIN".to_owned(), PRIMARY),
        Some(Scalar::Long) if value == i64::MIN.into() => return ("LONG_MIN".to_owned(), PRIMARY),
        Some(Scalar::UInt) if digits.is_none() || value <= i32::MAX.into() => "u",
        Some(Scalar::Long) => "L",
        Some(Scalar::ULong) => "UL",
        Some(Scalar::Float) => ".0f",
        Some(Scalar::Double) => ".0",
        _ => "",
    };
    let digits = digits
        .filter(|_| !suffix.starts_with('.'))
        .map_or(value.to_string(), str::to_owned);
    (digits + suffix, if value < 0 { UNARY } else { PRIMARY })
}

fn string(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b'\n' => "\\n".to_owned(),
        b'\t' => "\\t".to_owned(),
        b'"' | b'\\' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    let text: String = bytes.iter().map(escape).collect();
    format!("\"{}\"", text.replace("??", "?\\?"))
}

fn start_of(expr: &Expr) -> Option<Span> {
    match expr.op {
        Op::Cast { .. }
        | Op::Temporary
        | Op::Decay
        | Op::Address
        | Op::Builtin(_)
        | Op::Binary(_) => expr.at.or_else(|| start_of(expr.args.first()?)),
        _ => expr.at,
    }
}

impl Printer<'_> {
    pub(super) fn expr(&mut self, expr: &Expr, least: u8) -> String {
        let (text, precedence) = self.text(expr);
        if precedence < least {
            format!("({text})")
        } else {
            text
        }
    }

    pub(super) fn text(&mut self, expr: &Expr) -> Text {
        let short = self.argument(expr).or_else(|| self.as_macro(expr));
        short.unwrap_or_else(|| self.expanded(expr))
    }

    /// Where it is assigned, returned or passed.
    pub(super) fn converted(&mut self, expr: &Expr) -> String {
        let bare = unconverted(expr);
        if let (Op::Integer(None), Some(value @ 0..=0x7fff_ffff), None) =
            (&bare.op, bare.value, bare.at)
            && bare.ty.scalar().is_some_and(|ty| ty != Scalar::Bool)
            && !expr.ty.scalar().is_some_and(Scalar::is_float)
            && bare.expands.is_none()
        {
            return value.to_string();
        }
        // `0.0f` says more than `0`.
        let is_literal =
            matches!(bare.op, Op::Integer(_)) && bare.at.is_none() && bare.expands.is_none();
        let keeps_type = is_literal && expr.ty.scalar().is_some_and(Scalar::is_float);
        self.expr(if keeps_type { expr } else { bare }, ASSIGNMENT)
    }

    pub(super) fn as_index(&mut self, expr: &Expr) -> String {
        self.expr(same_value(expr), ASSIGNMENT)
    }

    pub(super) fn initializer(&mut self, expr: &Expr) -> String {
        match &expr.op {
            Op::Temporary if expr.args[0].op == Op::List => self.initializer(&expr.args[0]),
            Op::List if expr.args.is_empty() => "{0}".to_owned(),
            Op::List if !matches!(expr.ty.kind, Kind::Vector(..)) => {
                format!("{{{}}}", self.list(&expr.args, Self::initializer))
            }
            Op::Designated(name) => format!(".{name} = {}", self.initializer(&expr.args[0])),
            _ => self.converted(expr),
        }
    }

    /// A new line if the source has one before `at`, and whether the operator there starts it.
    pub(super) fn line_break(&mut self, at: Option<Span>) -> Option<(String, bool)> {
        let at = at.filter(|at| !self.scope.is_in_macro && at.start > self.scope.line_start)?;
        let file = &self.program[at.file];
        let before = file.line_before(at.start).trim();
        if !before
            .chars()
            .all(|letter| "+-*/%&|^<>=!?:,".contains(letter))
            || before.len() > 2
        {
            return None;
        }
        self.scope.line_start = at.start;
        let (sources, own) = &self.scope.margins;
        let more = file.indentation(at.start).strip_prefix(sources.as_str());
        let more = more
            .filter(|more| !more.is_empty())
            .unwrap_or(&self.scope.unit);
        Some((format!("\n{own}{more}"), !before.is_empty()))
    }

    fn infix(&mut self, operator: &str, right: &Expr) -> String {
        match self.line_break(start_of(right)) {
            Some((line, true)) => format!("{line}{operator} "),
            Some((line, false)) => format!(" {operator}{line}"),
            None => format!(" {operator} "),
        }
    }

    fn list(&mut self, items: &[Expr], print: fn(&mut Self, &Expr) -> String) -> String {
        let mut text = String::new();
        for (index, item) in items.iter().enumerate() {
            let line = self.line_break(start_of(item));
            let printed = print(self, item);
            let is_full = text.len() - text.rfind('\n').unwrap_or(0) + printed.len() > WIDTH - 20;
            let gap = match line {
                Some((line, _)) => line,
                None if index == 0 => String::new(),
                None if is_full && start_of(item).is_none() && !self.scope.is_in_macro => {
                    format!("\n{}{}", self.scope.margins.1, self.scope.unit)
                }
                None => " ".to_owned(),
            };
            text += &format!("{}{gap}{printed}", if index == 0 { "" } else { "," });
        }
        text
    }

    fn exact(&mut self, expr: &Expr) -> String {
        self.expr(expr, ASSIGNMENT)
    }

    fn prefix(&mut self, operator: &str, operand: &Expr) -> Text {
        let operand = self.expr(operand, UNARY);
        let gap = if operator.ends_with('-') && operand.starts_with('-') {
            " "
        } else {
            ""
        };
        (format!("{operator}{gap}{operand}"), UNARY)
    }

    /// Without regard to any macro that it is.
    pub(super) fn expanded(&mut self, expr: &Expr) -> Text {
        if expr.ty.scalar() == Some(Scalar::Double) {
            self.needs.insert(Need::Doubles);
        }
        let args = &expr.args[..];
        let primary = match &expr.op {
            Op::Integer(digits) => {
                return integer(expr.value.unwrap_or(0), digits.as_deref(), expr.ty.scalar());
            }
            Op::Temporary | Op::Decay | Op::Designated(_) => return self.text(&args[0]),
            Op::Cast { .. } => return self.cast(expr),
            Op::Unary(operator) => return self.prefix(operator, promoted(&args[0])),
            Op::Step {
                operator,
                is_postfix: false,
            } => return (format!("{operator}{}", self.target(&args[0], UNARY)), UNARY),
            Op::Address => return self.prefix("&", &args[0]),
            Op::Deref => return self.prefix("*", &args[0]),
            Op::Binary(operator) | Op::Shift(operator) => return self.binary(expr, operator),
            Op::Assign(operator) => return self.assignment(operator, &args[0], &args[1]),
            Op::Comma => return (self.list(args, Self::exact), COMMA),
            Op::Conditional => return self.conditional(args),
            Op::List if matches!(expr.ty.kind, Kind::Vector(..)) => {
                let lanes = self.list(args, Self::exact);
                return (format!("({})({lanes})", self.type_name(&expr.ty)), UNARY);
            }
            Op::List => format!("({}){}", self.type_name(&expr.ty), self.initializer(expr)),
            Op::Word(word) => word.clone(),
            Op::String(bytes) => string(bytes),
            Op::SizeOf(ty) => format!("sizeof({})", self.type_name(ty)),
            Op::Local(number) => self.scope.names[*number].clone(),
            Op::Constant(id) => self.constant(*id),
            Op::Enumerator(id, index) => self.enumerator(*id, *index),
            Op::Paren => match self.text(&args[0]) {
                // The operator that needed them has become a call.
                (call, PRIMARY)
                    if !self.scope.is_in_macro
                        && matches!(args[0].op, Op::Call { .. } | Op::Builtin(_)) =>
                {
                    call
                }
                (inner, _) => format!("({inner})"),
            },
            Op::Step { operator, .. } => self.target(&args[0], PRIMARY) + operator,
            Op::Index => format!(
                "{}[{}]",
                self.expr(&args[0], PRIMARY),
                self.as_index(&args[1])
            ),
            Op::Field(name) => match (&args[0].op, &args[0].ty.kind) {
                (Op::Deref, Kind::Record(..))
                    if args[0].expands.is_none() && self.scope.invocation.is_none() =>
                {
                    format!("{}->{name}", self.expr(&args[0].args[0], PRIMARY))
                }
                _ => format!("{}.{name}", self.expr(&args[0], PRIMARY)),
            },
            Op::Call { function, spaces } => {
                let chosen = spaces.iter().map(|var| self.scope.spaces[var.0]).collect();
                let function = *function;
                let name = self.naming.functions[&Instance { function, chosen }].clone();
                format!("{name}({})", self.list(args, Self::converted))
            }
            Op::Builtin(name) => self.builtin(name, args),
        };
        (primary, PRIMARY)
    }

    fn builtin(&mut self, name: &str, args: &[Expr]) -> String {
        let mut name = name.to_owned();
        for (_, var) in args.iter().filter_map(|arg| arg.ty.pointee()) {
            name = name.replacen('$', self.scope.spaces[var.0].name(), 1);
        }
        self.mention(&name);
        // OpenCL's functions are overloaded, so each argument must have just its type.
        let print = if helpers::find(&name).is_some() {
            Self::converted
        } else {
            Self::exact
        };
        format!("{name}({})", self.list(args, print))
    }

    fn cast(&mut self, cast: &Expr) -> Text {
        let operand = same_value(&cast.args[0]);
        if let (Op::Integer(digits), Some(value), Some(ty)) =
            (&operand.op, operand.value, cast.ty.scalar())
            && operand.expands.is_none()
            && self.scope.invocation.is_none()
            && ty >= Scalar::Int
            && if ty.is_float() {
                value.abs() < 1 << 24
            } else {
                ty.holds(value)
            }
        {
            return integer(value, digits.as_deref(), Some(ty));
        }
        // An integer of another size becomes a pointer, or the reverse, by way of one that fits.
        let sizes = [&operand.ty, &cast.ty].map(|ty| ty.scalar().map(Scalar::size));
        let has_pointer = operand.ty.pointee().or(cast.ty.pointee()).is_some();
        let way = if has_pointer && sizes.iter().flatten().any(|&size| size < 8) {
            "(size_t)"
        } else {
            ""
        };
        let operator = format!("({}){way}", self.type_name(&cast.ty));
        self.prefix(&operator, operand)
    }

    fn binary(&mut self, expr: &Expr, operator: &str) -> Text {
        let (left, right) = match operator {
            "<<" | ">>" => (promoted(&expr.args[0]), same_value(&expr.args[1])),
            "&&" | "||" => (&expr.args[0], &expr.args[1]),
            _ => operands(&expr.args[0], &expr.args[1]),
        };
        self.note_division(operator, expr);
        let level = precedence(operator);
        // What the source doesn't have, such as a `!= 0` or the `|` of a `|=`, needs no knowledge of precedence to read.
        let is_bitwise = matches!(operator, "|" | "^" | "&" | "<<" | ">>");
        let is_new = |operand: &Expr| expr.at.is_some() != operand.at.is_some();
        let least = |operand, usual| {
            if is_bitwise && is_new(operand) {
                UNARY
            } else {
                usual
            }
        };
        let (left, gap) = (
            self.expr(left, least(left, level)),
            self.infix(operator, right),
        );
        let right = self.expr(right, least(right, level + 1));
        (format!("{left}{gap}{right}"), level)
    }

    /// OpenCL's compilers store a whole vector to change one lane, which would undo another thread's store to the next.
    fn target(&mut self, place: &Expr, least: u8) -> String {
        let lane = place.without_parens();
        let root = lane.root();
        let space = match (&root.op, root.args.first().and_then(|it| it.ty.pointee())) {
            (&Op::Local(number), _) if self.scope.locals[number].storage == Storage::Shared => {
                Space::Local
            }
            (_, Some((_, var))) => self.scope.spaces[var.0],
            _ => Space::Private,
        };
        match (&lane.op, lane.args.first()) {
            (Op::Field(name), Some(vector))
                if matches!(vector.ty.kind, Kind::Vector(..)) && space != Space::Private =>
            {
                let pointer = self.type_name(&lane.ty.clone().pointer(space));
                let index = LANES.iter().position(|it| it == name).unwrap_or(0);
                format!("(({pointer})&{})[{index}]", self.expr(vector, UNARY))
            }
            _ => self.expr(place, least),
        }
    }

    fn note_division(&mut self, operator: &str, value: &Expr) {
        if operator.starts_with('/') && value.ty.scalar() == Some(Scalar::Float) {
            self.needs.insert(Need::ExactDivision);
        }
    }

    fn assignment(&mut self, operator: &str, target: &Expr, value: &Expr) -> Text {
        self.note_division(operator, value);
        let (left, gap) = (self.target(target, UNARY), self.infix(operator, value));
        let common = |value: &Expr| Some(target.ty.scalar()?.common(value.ty.scalar()?));
        let right = match operator {
            "=" => self.converted(value),
            "<<=" | ">>=" => self.as_index(value),
            _ if common(value).is_none() => self.as_index(value),
            _ if common(unconverted(value)) == common(value) => self.exact(unconverted(value)),
            _ => self.exact(value),
        };
        (format!("{left}{gap}{right}"), ASSIGNMENT)
    }

    fn conditional(&mut self, args: &[Expr]) -> Text {
        let (then, otherwise) = match args[1].ty.scalar() {
            Some(ty) if ty >= Scalar::Int => operands(&args[1], &args[2]),
            _ => (&args[1], &args[2]),
        };
        let mut text = self.expr(&args[0], CONDITIONAL + 1);
        text += &(self.infix("?", then) + &self.expr(then, ASSIGNMENT));
        text += &(self.infix(":", otherwise) + &self.expr(otherwise, CONDITIONAL));
        (text, CONDITIONAL)
    }
}
