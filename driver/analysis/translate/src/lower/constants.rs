//! Values that are known when the source is compiled.

use super::{Frame, Lowered, Lowerer, refuse, required};
use crate::c::{Constant, Expr, Kind, Op, Scalar, StmtKind, Storage, Type};
use crate::source::{EnumId, Node, NodeId, Value, VariableId};

fn float(value: f64, ty: Scalar) -> Expr {
    let size = value.abs();
    let word = |word: String, ty| Expr::new(Op::Word(word), [], ty);
    let positive = match ty {
        _ if value.is_nan() => word("NAN".to_owned(), Scalar::Float).convert(ty, true),
        _ if value.is_infinite() => word("INFINITY".to_owned(), Scalar::Float).convert(ty, true),
        Scalar::Float => word(format!("{:?}f", size as f32), ty),
        _ => word(format!("{size:?}"), ty),
    };
    if value.is_sign_negative() {
        Expr::new(Op::Unary("-"), [positive], ty)
    } else {
        positive
    }
}

fn small_integer(value: Option<&Value>) -> Option<i128> {
    match value {
        Some(&Value::Int(bits)) => {
            Some(Scalar::Long.wrap(bits)).filter(|&it| Scalar::Int.holds(it))
        }
        _ => None,
    }
}

impl Lowerer<'_> {
    pub(super) fn literal(&mut self, value: Option<&Value>, ty: &Type) -> Lowered<Expr> {
        let ty = ty.unqualified();
        let parts = match (value, &ty.kind) {
            (Some(&Value::Int(bits)), Kind::Scalar(scalar)) => {
                return Ok(Expr::integer(scalar.wrap(bits), ty));
            }
            (Some(Value::Int(0)), Kind::Pointer(..)) => return Ok(Expr::integer(0, ty)),
            (Some(&Value::Float(bits)), Kind::Scalar(scalar)) => {
                return Ok(float(f64::from_bits(bits), *scalar));
            }
            (Some(Value::Array(values)), Kind::Array(element, len)) => {
                let parts = values.iter().map(|it| self.literal(it.as_ref(), element));
                let mut parts = parts.collect::<Lowered<Vec<_>>>()?;
                let is_zero = |it: &Expr| !it.any(&|part| is_not_zero(part));
                if let Some(filler) = parts.last().filter(|it| !is_zero(it)).cloned() {
                    parts.resize(*len as usize, filler);
                }
                parts
            }
            (Some(Value::Struct(values)), _) => {
                let bases = match ty.kind {
                    Kind::Record(id, _) => &self.program[id].bases[..],
                    _ => &[],
                };
                let has_data = |index: &usize| bases.get(*index).is_none_or(|base| !base.empty);
                let mut parts = Vec::new();
                let members = self.members_of(&ty)?;
                for (index, (_, member)) in (0..values.len()).filter(has_data).zip(members) {
                    parts.push(self.literal(values[index].as_ref(), &member)?);
                }
                parts
            }
            (Some(Value::Union(index, value)), _) => {
                let (name, member) = required(self.members_of(&ty)?.into_iter().nth(*index))?;
                let part = self.literal(value.as_deref(), &member)?;
                vec![Expr::new(Op::Designated(name), [part], member)]
            }
            _ => return refuse("a variable that starts with an address or with a computed value"),
        };
        Ok(Expr::new(Op::List, parts, ty))
    }

    /// Whether C too takes it for a constant.
    pub(super) fn is_constant(&self, expr: &Expr) -> bool {
        !expr.any(&|part| match part.op {
            Op::Local(number) => self.frame.locals[number].storage != Storage::Enumerator,
            Op::Constant(id) => !self.module.constants[&id].is_enumerator(),
            Op::Integer(_) | Op::Word(_) | Op::String(_) | Op::SizeOf(_) => false,
            Op::Enumerator(..) | Op::Paren | Op::Cast { .. } | Op::Conditional => false,
            Op::Unary(_) | Op::Binary(_) | Op::List | Op::Designated(_) => false,
            _ => true,
        })
    }

    /// An integer where C needs a constant: as it is written if possible, else its value.
    pub(super) fn integer_constant(&mut self, id: NodeId) -> Lowered<Expr> {
        let written = self.expr(id)?;
        let has_floats = written.any(&|part| part.ty.scalar().is_none_or(Scalar::is_float));
        if self.is_constant(&written) && !has_floats {
            return Ok(written);
        }
        required(self.folded(self.node(id)))
    }

    /// An array's sizes.
    pub(super) fn extents(&mut self, written: &[Option<NodeId>], mut ty: &Type) -> Vec<Expr> {
        let mut extents = Vec::new();
        for size in written {
            let Some((element, len)) = ty.element() else {
                break;
            };
            let size = size.and_then(|size| self.integer_constant(size).ok());
            let size = size.filter(|size| size.value == Some(len.into()));
            let mut size = size.unwrap_or_else(|| Expr::int(len.into()));
            if size.op == Op::Integer(None) {
                size.ty = Scalar::Int.into();
            }
            extents.push(size);
            ty = element;
        }
        extents
    }

    /// An `int` keeps its name, as an enumerator at the top of the function.
    pub(super) fn template_parameter(&mut self, node: &Node) -> Lowered<Expr> {
        let value = self.operand(node, 0)?;
        let is_users = self
            .frame
            .source
            .is_some_and(|id| !self.program[id].named.system);
        if !is_users || node.text.is_empty() || value.ty != Scalar::Int.into() {
            return Ok(value);
        }
        let declared = self
            .frame
            .prologue
            .iter()
            .find_map(|stmt| match &stmt.kind {
                StmtKind::Declare(locals) => locals.iter().find(|(number, init)| {
                    let local = &self.frame.locals[*number];
                    let is_same = init.as_ref().is_some_and(|it| it.value == value.value);
                    local.storage == Storage::Enumerator && local.name == node.text && is_same
                }),
                _ => None,
            });
        if let Some(&(number, _)) = declared {
            return Ok(self.local(number));
        }
        let number = self.add_local(&node.text, Scalar::Int.into());
        self.frame.locals[number].storage = Storage::Enumerator;
        let declaration = StmtKind::Declare(vec![(number, Some(value))]);
        self.frame.prologue.push(declaration.into());
        Ok(self.local(number))
    }

    pub(super) fn enumerator(&mut self, node: &Node, id: EnumId, index: usize) -> Lowered<Expr> {
        let source = &self.program[id];
        let fits =
            |member: &crate::source::Enumerator| small_integer(member.value.as_ref()).is_some();
        let ty = self.type_of(node)?;
        if source.named.system || !source.members.iter().all(fits) {
            return self.literal(source.members[index].value.as_ref(), &ty);
        }
        Ok(Expr::new(Op::Enumerator(id, index), [], Scalar::Int).convert(ty, true))
    }

    /// A variable that never changes, at the program's scope.
    pub(super) fn constant(&mut self, id: VariableId) -> Lowered<Expr> {
        let source = &self.program[id];
        let ty = self.shape(source.ty)?;
        let is_librarys = source.named.system && !source.named.scopes.is_empty();
        // The instances of a template have one name for many values.
        let is_namesake = |other: &&crate::source::Variable| {
            other.named.at == source.named.at && other.named.name == source.named.name
        };
        let is_instance = || self.program.variables.iter().filter(is_namesake).count() > 1;
        if ty.scalar().is_some() && (source.automatic || is_librarys || is_instance()) {
            return self.literal(source.value.as_ref(), &ty);
        }
        if !ty.vars().is_empty() {
            return refuse("a constant that holds a pointer");
        }
        if !self.module.constants.contains_key(&id) {
            let constant = self.in_frame(Frame::default(), |this| {
                let computed = this.literal(source.value.as_ref(), &ty)?;
                let mut constant = Constant {
                    ty: ty.unqualified(),
                    extents: this.extents(&source.extents, &ty),
                    init: computed,
                };
                let written = source.init.and_then(|init| this.expr(init).ok());
                let is_integer = |it: &Expr| it.ty.scalar().is_some_and(|ty| !ty.is_float());
                let suits = |it: &Expr| !constant.is_enumerator() || !it.any(&|it| !is_integer(it));
                if let Some(written) = written.filter(|it| this.is_constant(it) && suits(it)) {
                    constant.init = written;
                }
                Lowered::Ok(constant)
            })?;
            self.module.constants.insert(id, constant);
        }
        let mut constant = Expr::new(Op::Constant(id), [], ty);
        if let (Some(Value::Int(bits)), Some(scalar)) = (&source.value, constant.ty.scalar()) {
            constant.value = Some(scalar.wrap(*bits));
        }
        Ok(constant)
    }

    /// Writes a value as memory holds it.
    pub(super) fn encode(&self, value: Option<&Value>, ty: &Type, bytes: &mut [u8]) -> Lowered<()> {
        match (value, &ty.kind) {
            (Some(&Value::Float(bits)), Kind::Scalar(Scalar::Float)) => {
                bytes[..4].copy_from_slice(&(f64::from_bits(bits) as f32).to_le_bytes());
            }
            (Some(Value::Int(bits) | Value::Float(bits)), Kind::Scalar(scalar)) => {
                let size = scalar.size() as usize;
                bytes[..size].copy_from_slice(&bits.to_le_bytes()[..size]);
            }
            (Some(Value::Array(values)), Kind::Array(element, len)) => {
                let elements = bytes.chunks_mut(self.layout(element).0 as usize);
                for (index, bytes) in elements.take(*len as usize).enumerate() {
                    let value = required(values.get(index).or(values.last()))?;
                    self.encode(value.as_ref(), element, bytes)?;
                }
            }
            (Some(Value::Struct(values)), Kind::Vector(lane, _)) => {
                for (value, bytes) in values.iter().zip(bytes.chunks_mut(lane.size() as usize)) {
                    self.encode(value.as_ref(), &(*lane).into(), bytes)?;
                }
            }
            (Some(Value::Struct(values)), Kind::Record(id, _)) => {
                let bases = &self.program[*id].bases;
                let has_data = |index: &usize| bases.get(*index).is_none_or(|base| !base.empty);
                let (_, record) = self.record_of(ty)?;
                for (index, member) in (0..values.len()).filter(has_data).zip(&record.members) {
                    let bytes = &mut bytes[member.offset as usize..];
                    self.encode(values[index].as_ref(), &member.ty, bytes)?;
                }
            }
            (Some(Value::Union(index, value)), _) => {
                let (_, member) = required(self.members_of(ty)?.into_iter().nth(*index))?;
                self.encode(value.as_deref(), &member, bytes)?;
            }
            _ => return refuse("a variable that starts with an address or with a computed value"),
        }
        Ok(())
    }
}

fn is_not_zero(part: &Expr) -> bool {
    match &part.op {
        Op::Word(word) => !matches!(word.as_str(), "0.0" | "0.0f"),
        Op::List | Op::Designated(_) => false,
        _ => !part.is_zero(),
    }
}
