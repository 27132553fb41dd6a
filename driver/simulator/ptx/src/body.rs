//! Function bodies: scopes, labels and instructions.

use std::collections::HashMap;

use crate::cursor::{Cursor, Parsed};
use crate::lexer::Kind;
use crate::{
    Body, Constant, Guard, Instruction, Label, Loc, Module, Operand, Scope, declaration,
    expression, module,
};

pub fn parse_body(cursor: &mut Cursor, module: &mut Module) -> Parsed<Body> {
    let mut parser = BodyParser {
        module,
        body: Body::default(),
        loc: None,
        latest_locs: HashMap::new(),
    };
    parser.scope(cursor, None)?;
    Ok(parser.body)
}

struct BodyParser<'m> {
    module: &'m mut Module,
    body: Body,
    loc: Option<usize>,
    /// `inlined_at` names a position, and means the latest `.loc` that had it.
    latest_locs: HashMap<[u32; 3], usize>,
}

impl BodyParser<'_> {
    fn scope(&mut self, cursor: &mut Cursor, parent: Option<usize>) -> Parsed<()> {
        cursor.expect("{")?;
        let scope = self.body.scopes.len();
        self.body.scopes.push(Scope {
            parent,
            ..Scope::default()
        });
        while !cursor.eat("}") {
            if !cursor.eat(";") && !module::directive(cursor, self.module)? {
                self.statement(cursor, scope)?;
            }
        }
        Ok(())
    }

    fn statement(&mut self, cursor: &mut Cursor, scope: usize) -> Parsed<()> {
        match (cursor.peek(), cursor.peek_second()) {
            (Kind::Punct("{"), _) => cursor.nested(|cursor| self.scope(cursor, Some(scope)))?,
            (Kind::Dotted("loc"), _) => self.loc(cursor)?,
            (Kind::Dotted(_), _) => {
                let linkage = declaration::linkage(cursor);
                for mut variable in declaration::variables(cursor, linkage)? {
                    variable.declared_before = self.body.instructions.len();
                    self.body.scopes[scope].variables.push(variable);
                }
            }
            (Kind::Name(name), Kind::Punct(":")) => self.label(cursor, name, scope)?,
            (Kind::Name(_) | Kind::Punct("@"), _) => {
                self.body
                    .instructions
                    .push(instruction(cursor, scope, self.loc)?);
            }
            _ => return Err(cursor.expected("an instruction or `}`")),
        }
        Ok(())
    }

    fn label(&mut self, cursor: &mut Cursor, name: &str, scope: usize) -> Parsed<()> {
        if self.body.scopes[scope].labels.contains_key(name) {
            return Err(cursor.error(format!("label `{name}` is defined twice")));
        }
        cursor.advance();
        cursor.advance();
        let label = if cursor.eat_kind(Kind::Dotted("branchtargets")) {
            Label::BranchTargets(cursor.separated(Cursor::name)?)
        } else if cursor.eat_kind(Kind::Dotted("calltargets")) {
            Label::CallTargets(cursor.separated(Cursor::name)?)
        } else if cursor.eat_kind(Kind::Dotted("callprototype")) {
            cursor.skip_past(";")?;
            Label::CallPrototype
        } else {
            Label::Code(self.body.instructions.len())
        };
        self.body.scopes[scope]
            .labels
            .insert(name.to_owned(), label);
        Ok(())
    }

    fn loc(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let read_position =
            |cursor: &mut Cursor| Ok([cursor.count()?, cursor.count()?, cursor.count()?]);
        cursor.advance();
        let position = read_position(cursor)?;
        let mut inlined_at = None;
        while cursor.eat(",") {
            if cursor.eat_kind(Kind::Name("inlined_at")) {
                let call = read_position(cursor)?;
                let known = self.latest_locs.get(&call).copied();
                inlined_at = Some(known.unwrap_or_else(|| self.add_loc(call, None)));
            } else if cursor.eat_kind(Kind::Name("function_name")) {
                cursor.advance();
                if cursor.eat("+") {
                    cursor.count()?;
                }
            } else {
                return Err(cursor.expected("`function_name` or `inlined_at`"));
            }
        }
        // Line 0 marks code that the compiler merged or moved; the line before it is the best guide.
        if position[1] != 0 {
            self.loc = Some(self.add_loc(position, inlined_at));
        }
        Ok(())
    }

    fn add_loc(
        &mut self,
        position @ [file, line, column]: [u32; 3],
        inlined_at: Option<usize>,
    ) -> usize {
        let index = self.module.locs.len();
        self.module.locs.push(Loc {
            file,
            line,
            column,
            inlined_at,
        });
        self.latest_locs.insert(position, index);
        index
    }
}

fn instruction(cursor: &mut Cursor, scope: usize, loc: Option<usize>) -> Parsed<Instruction> {
    let line = cursor.line();
    let mut guard = None;
    if cursor.eat("@") {
        guard = Some(Guard {
            negated: cursor.eat("!"),
            predicate: cursor.name()?,
        });
    }
    let opcode = cursor.name()?;
    let mut modifiers = Vec::new();
    while let Kind::Dotted(modifier) = cursor.peek() {
        modifiers.push(modifier.to_owned());
        cursor.advance();
    }
    let operands = if cursor.at(";") {
        Vec::new()
    } else {
        cursor.separated(|cursor| match opcode == "call" && cursor.at("(") {
            true => cursor.enclosed(["(", ")"], operand).map(Operand::List),
            false => operand(cursor),
        })?
    };
    cursor.expect(";")?;
    Ok(Instruction {
        guard,
        opcode,
        modifiers,
        operands,
        scope,
        line,
        loc,
    })
}

fn operand(cursor: &mut Cursor) -> Parsed<Operand> {
    let first = single_operand(cursor)?;
    Ok(if cursor.eat("|") {
        Operand::Pair(first.into(), single_operand(cursor)?.into())
    } else {
        first
    })
}

fn single_operand(cursor: &mut Cursor) -> Parsed<Operand> {
    Ok(match (cursor.peek(), cursor.peek_second()) {
        (Kind::Punct("{"), _) => Operand::Vector(cursor.enclosed(["{", "}"], operand)?),
        (Kind::Punct("["), _) => address(cursor)?,
        (Kind::Punct("!"), Kind::Name(_)) => {
            cursor.advance();
            Operand::Not(cursor.name()?)
        }
        (Kind::Punct("-"), Kind::Name(name)) if name != "WARP_SZ" => {
            cursor.advance();
            Operand::Negated(named(cursor)?.into())
        }
        (Kind::Name("_"), _) => {
            cursor.advance();
            Operand::Sink
        }
        (Kind::Name(name), next)
            if name != "WARP_SZ" && !matches!(next, Kind::Punct("+" | "-" | "(")) =>
        {
            named(cursor)?
        }
        _ => Operand::Constant(expression::constant(cursor)?),
    })
}

fn named(cursor: &mut Cursor) -> Parsed<Operand> {
    let name = cursor.name()?;
    Ok(if let Kind::Dotted(component) = cursor.peek() {
        cursor.advance();
        Operand::Component(name, component.to_owned())
    } else if cursor.eat("[") {
        let error = cursor.error("an index is an integer, or a register plus an integer");
        let index = cursor.nested(expression::constant)?;
        cursor.expect("]")?;
        match index {
            Constant::Int(index) => Operand::Element(name, index),
            Constant::Address {
                symbol,
                offset,
                generic: false,
                mask: None,
            } => {
                let index = Operand::Address {
                    base: Some(symbol),
                    offset,
                };
                Operand::List(vec![Operand::Name(name), index])
            }
            _ => return Err(error),
        }
    } else {
        Operand::Name(name)
    })
}

fn address(cursor: &mut Cursor) -> Parsed<Operand> {
    let parts = cursor.enclosed(["[", "]"], operand)?;
    Ok(match parts.as_slice() {
        [Operand::Name(base)] => Operand::Address {
            base: Some(base.clone()),
            offset: 0,
        },
        [Operand::Constant(Constant::Int(offset))] => Operand::Address {
            base: None,
            offset: *offset,
        },
        [
            Operand::Constant(Constant::Address {
                symbol,
                offset,
                generic: false,
                mask: None,
            }),
        ] => Operand::Address {
            base: Some(symbol.clone()),
            offset: *offset,
        },
        [element @ (Operand::Element(..) | Operand::List(_))] => element.clone(),
        [] | [_] => {
            return Err(
                cursor.error("an address is a register, a variable or a number, plus a constant")
            );
        }
        _ => Operand::Coordinates(parts),
    })
}
