//! The matchers of `fixtures/README.md`.

use std::collections::HashMap;

use serde_json::Value;

#[derive(Default)]
pub struct Matcher {
    saved: HashMap<String, Value>,
}

impl Matcher {
    /// `got` is `None` for a member that is absent.
    pub fn check(&mut self, want: &Value, got: Option<&Value>, path: &str) -> Result<(), String> {
        let holds = match (want, got) {
            (Value::String(word), _) if word == "$absent" => got.is_none(),
            (_, None) => false,
            (Value::String(word), _) if word == "$any" => true,
            (Value::String(word), Some(got)) if word == "$string" => got.as_str().is_some_and(|text| !text.is_empty()),
            (Value::Object(operators), Some(got))
                if !operators.is_empty() && operators.keys().all(|key| key.starts_with('$')) =>
            {
                operators.iter().all(|(name, operand)| self.operator(name, operand, got))
            }
            (Value::Object(want), Some(Value::Object(got))) => {
                return want
                    .iter()
                    .try_for_each(|(key, want)| self.check(want, got.get(key), &format!("{path}.{key}")));
            }
            (Value::Array(want), Some(Value::Array(got))) if want.len() == got.len() => {
                return want
                    .iter()
                    .enumerate()
                    .try_for_each(|(index, want)| self.check(want, got.get(index), &format!("{path}[{index}]")));
            }
            (want, Some(got)) => identical(want, got),
        };
        let brief =
            |value: Option<&Value>| value.map_or("nothing".into(), |value| format!("{:.600}", value.to_string()));
        if holds { Ok(()) } else { Err(format!("{path}: expected {}, got {}", brief(Some(want)), brief(got))) }
    }

    /// Builds the `$repeat` and `$concat` parts of an input.
    pub fn expand(input: &Value) -> Value {
        if let Some(repeat) = input.get("$repeat") {
            let count = repeat[1].as_u64().unwrap() as usize;
            return match Self::expand(&repeat[0]) {
                Value::Array(items) => items.iter().cycle().take(items.len() * count).cloned().collect(),
                text => text.as_str().unwrap().repeat(count).into(),
            };
        }
        match (input.get("$concat"), input) {
            (Some(parts), _) => {
                String::from_iter(listed(&Self::expand(parts)).iter().map(|part| part.as_str().unwrap())).into()
            }
            (_, Value::Array(items)) => items.iter().map(Self::expand).collect(),
            (_, Value::Object(members)) => members.iter().map(|(key, member)| (key, Self::expand(member))).collect(),
            _ => input.clone(),
        }
    }

    /// Puts the remembered value in the place of each `{$saved: NAME}` of an input.
    pub fn recall(&self, input: &Value) -> Value {
        match (input["$saved"].as_str(), input) {
            (Some(name), _) => self.saved[name].clone(),
            (_, Value::Array(items)) => items.iter().map(|item| self.recall(item)).collect(),
            (_, Value::Object(members)) => members.iter().map(|(key, member)| (key, self.recall(member))).collect(),
            _ => input.clone(),
        }
    }

    fn operator(&mut self, name: &str, operand: &Value, got: &Value) -> bool {
        let operands = listed(operand);
        let has_part = |part: &Value| got.as_str().unwrap().contains(part.as_str().unwrap());
        let mut has_item = |want: &Value| listed(got).iter().any(|item| self.check(want, Some(item), "").is_ok());
        match name {
            "$contains" => got.is_string() && operands.iter().all(has_part),
            "$lacks" => got.is_string() && !operands.iter().any(has_part),
            "$includes" => got.is_array() && operands.iter().all(&mut has_item),
            "$excludes" => got.is_array() && !operands.iter().any(&mut has_item),
            "$exact" => identical(&Self::expand(operand), got),
            "$same" => identical(&self.saved[operand.as_str().unwrap()], got),
            "$above" => got.as_f64() > operand.as_str().map_or(operand, |name| &self.saved[name]).as_f64(),
            "$save" => {
                self.saved.insert(operand.as_str().unwrap().into(), got.clone());
                true
            }
            _ => panic!("there is no matcher {name}"),
        }
    }
}

fn listed(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// As in JSON, where 1 equals 1.0.
fn identical(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Number(left), Value::Number(right)) => left.as_f64() == right.as_f64(),
        (Value::Array(left), Value::Array(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(a, b)| identical(a, b))
        }
        (Value::Object(left), Value::Object(right)) => {
            left.len() == right.len() && left.iter().all(|(key, a)| right.get(key).is_some_and(|b| identical(a, b)))
        }
        _ => left == right,
    }
}
