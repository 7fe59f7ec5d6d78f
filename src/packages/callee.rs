//! Finding what was called where the engine says only "not a function".
//!
//! The place that it gives is the last one that it noted before the call: the callee's last name, or the last name
//! or call among its arguments. So `a(b())` may be about either.

use std::ops::Range;

use oxc::{
    ast::ast::{
        Argument, ArrowFunctionExpression, CallExpression, Expression, Function, IdentifierReference, NewExpression,
    },
    ast_visit::{Visit, walk},
    semantic::ScopeFlags,
    span::{GetSpan, SourceType},
};

use super::syntax;

const MAX_NAME_BYTES: usize = 120;
const MAX_CANDIDATES: usize = 3;

/// The innermost first. Both numbers count from 1.
pub fn callees_at(javascript: &str, is_module: bool, line: usize, column: usize) -> Vec<String> {
    let line_start: usize = javascript.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
    let offset = (line_start + column.saturating_sub(1)) as u32;
    let language = if is_module { SourceType::mjs() } else { SourceType::cjs() };
    let search = syntax::contained(|allocator| {
        let mut finder = Finder { offset, around: Vec::new(), found: Vec::new() };
        finder.visit_program(&syntax::parse(allocator, javascript, language).program);
        finder.found
    });
    search.unwrap_or_default()
}

struct Finder {
    offset: u32,
    /// The calls, in this function, among whose arguments the place lies.
    around: Vec<Option<String>>,
    found: Vec<String>,
}

impl Finder {
    /// `places` are those that the engine can give for this call.
    fn visit_call(&mut self, callee: &Expression, arguments: &[Argument], places: Range<u32>) {
        if !places.contains(&self.offset) {
            return self.visit_expression(callee);
        }
        self.around.push(name_of(callee).filter(|name| name.len() <= MAX_NAME_BYTES));
        self.note_candidates();
        if self.offset < callee.span().end && !matches!(callee, Expression::Identifier(_)) {
            self.visit_expression(callee);
        }
        arguments.iter().for_each(|argument| self.visit_argument(argument));
        self.around.pop();
    }

    fn note_candidates(&mut self) {
        self.found = self.around.iter().rev().take(MAX_CANDIDATES).flatten().cloned().collect();
    }

    fn in_other_function(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = std::mem::take(&mut self.around);
        visit(self);
        self.around = outer;
    }
}

impl<'a> Visit<'a> for Finder {
    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        self.visit_call(&call.callee, &call.arguments, place_of(&call.callee)..call.span.end);
    }

    fn visit_new_expression(&mut self, call: &NewExpression<'a>) {
        self.visit_call(&call.callee, &call.arguments, call.span.start..call.span.end);
    }

    /// A name further on would have been noted later, so the calls that have one are not meant.
    fn visit_identifier_reference(&mut self, name: &IdentifierReference<'a>) {
        if name.span.start > self.offset {
            let ruled_out = Vec::from_iter(self.around.iter().flatten());
            self.found.retain(|callee| !ruled_out.contains(&callee));
        }
    }

    fn visit_function(&mut self, function: &Function<'a>, flags: ScopeFlags) {
        self.in_other_function(|this| walk::walk_function(this, function, flags));
    }

    fn visit_arrow_function_expression(&mut self, arrow: &ArrowFunctionExpression<'a>) {
        self.in_other_function(|this| walk::walk_arrow_function_expression(this, arrow));
    }
}

/// The first place that the engine can give for a call of `callee`.
fn place_of(callee: &Expression) -> u32 {
    match callee.without_parentheses() {
        Expression::Identifier(name) => name.span.start,
        // The engine notes no place for a method of a literal, only one for the literal.
        Expression::StaticMemberExpression(member) if is_literal(&member.object) => member.span.start,
        Expression::StaticMemberExpression(member) => member.property.span.start,
        Expression::PrivateFieldExpression(member) => member.field.span.start,
        Expression::ComputedMemberExpression(member) => member.expression.span().start,
        other => other.span().end,
    }
}

fn is_literal(value: &Expression) -> bool {
    let value = value.without_parentheses();
    value.is_literal() || matches!(value, Expression::ArrayExpression(_) | Expression::ObjectExpression(_))
}

fn name_of(callee: &Expression) -> Option<String> {
    match callee.without_parentheses() {
        Expression::Identifier(name) => Some(name.name.to_string()),
        Expression::ThisExpression(_) => Some("this".into()),
        Expression::CallExpression(call) => Some(format!("{}(…)", name_of(&call.callee)?)),
        Expression::ComputedMemberExpression(member) => Some(format!("{}[…]", name_of(&member.object)?)),
        Expression::PrivateFieldExpression(member) => {
            Some(format!("{}.#{}", name_of(&member.object)?, member.field.name))
        }
        Expression::StaticMemberExpression(member) => {
            Some(format!("{}.{}", name_of(&member.object).unwrap_or_else(|| "(…)".into()), member.property.name))
        }
        _ => None,
    }
}
