//! A plugin as its author wrote it: a function, an object with `apply`, or a class.

use std::rc::Rc;

use indexmap::IndexSet;

use crate::{
    base::text,
    engine::{JsResult, Throw, Value},
    firewall,
};

const MAX_INJECTED: usize = 256;
const MAX_ISSUES: usize = 10;

#[derive(Clone)]
pub struct Plugin {
    apply: Value,
    this: Value,
    /// Its `Config`.
    schema: Value,
    config: Value,
    pub(super) inject: Rc<Inject>,
}

/// The services that a plugin asks for.
#[derive(Clone, Default)]
pub(super) struct Inject {
    pub required: IndexSet<String>,
    /// It may read these too, and does not wait for them.
    optional: IndexSet<String>,
}

impl Plugin {
    /// What a function body has returned.
    pub fn returned(value: &Value) -> JsResult<Self> {
        Self::read(value, &Value::UNDEFINED)?.ok_or_else(|| {
            let advice = "the source must end by returning a plugin, such as `return { apply(ctx) { … } }`";
            Throw::type_error(format!("{advice}, but returned {}", glimpse(value)))
        })
    }

    /// A module's default export, or else the module itself.
    pub fn exported(namespace: &Value) -> JsResult<Self> {
        let default = namespace.get("default")?;
        for candidate in [&default, &default.get("default")?, namespace] {
            if let Some(plugin) = Self::read(candidate, namespace)? {
                return Ok(plugin);
            }
        }
        let advice = "a module must export a plugin, such as `export default { apply(ctx) { … } }`";
        Err(Throw::type_error(format!("{advice}, but its default export is {}", glimpse(&default))))
    }

    /// The argument of `ctx.plugin`.
    pub(super) fn given(value: &Value) -> JsResult<Self> {
        Self::read(value, &Value::UNDEFINED)?.ok_or_else(|| {
            Throw::type_error(format!(
                "a plugin is a function, a class or an object with apply, not {}",
                glimpse(value)
            ))
        })
    }

    /// What the plugin lacks of `inject` and `Config` is looked for `beside` it.
    fn read(value: &Value, beside: &Value) -> JsResult<Option<Self>> {
        let mut plugin = if value.is_function() {
            Self::calling(value.clone(), Value::UNDEFINED)
        } else {
            Self::calling(value.get("apply")?, value.clone())
        };
        if !plugin.apply.is_function() {
            return Ok(None);
        }
        let member = |key| value.get(key)?.defined().map_or_else(|| beside.get(key), Ok);
        plugin.schema = member("Config")?;
        plugin.injecting(&member("inject")?).map(Some)
    }

    pub(super) fn calling(apply: Value, this: Value) -> Self {
        Self { apply, this, schema: Value::UNDEFINED, config: Value::UNDEFINED, inject: Rc::default() }
    }

    /// Adds to the services that it asks for.
    pub fn injecting(mut self, names: &Value) -> JsResult<Self> {
        let inject = Rc::make_mut(&mut self.inject);
        let required = names.get("required")?;
        let optional = names.get("optional")?;
        if required.is_array() || optional.is_array() {
            inject.required.extend(service_names(&required)?);
            inject.optional.extend(service_names(&optional)?);
        } else {
            inject.required.extend(service_names(names)?);
        }
        Ok(self)
    }

    /// A child may use what its parent has asked for.
    pub(super) fn within(mut self, parent: &Inject) -> Self {
        Rc::make_mut(&mut self.inject).optional.extend(parent.all().cloned());
        self
    }

    pub fn configured(self, config: Value) -> Self {
        Self { config, ..self }
    }

    /// Gives what is to become the fiber's last effect.
    pub(super) fn apply(&self, context: Value) -> JsResult<Value> {
        let arguments = [context, self.real_config()?];
        if !self.apply.is_class()? {
            return self.apply.call(&self.this, &arguments);
        }
        let instance = self.apply.construct(&arguments)?;
        let init = instance.get_at(&Value::intrinsic("Symbol.for").apply(&["cordis.init".into()])?)?;
        if init.is_function() { init.call(&instance, &[]) } else { Ok(Value::UNDEFINED) }
    }

    /// `Config` is a Standard Schema.
    fn real_config(&self) -> JsResult<Value> {
        let standard = self.schema.get("~standard")?;
        if standard.is_nullish() {
            return Ok(self.config.clone());
        }
        let outcome = standard.invoke("validate", std::slice::from_ref(&self.config))?;
        if outcome.is_thenable()? {
            return Err(Throw::type_error("Config must validate without waiting"));
        }
        let issues = outcome.get("issues")?;
        if issues.is_nullish() {
            return outcome.get("value");
        }
        let issues: Vec<_> =
            issues.items()?.take(MAX_ISSUES).map(|issue| describe(&issue?)).collect::<JsResult<_>>()?;
        Err(Throw::type_error(format!("the plugin's config is invalid: {}", issues.join("; "))))
    }
}

impl Inject {
    pub fn all(&self) -> impl Iterator<Item = &String> {
        self.required.iter().chain(&self.optional)
    }

    pub fn contains(&self, name: &str) -> bool {
        self.required.contains(name) || self.optional.contains(name)
    }
}

fn service_names(list: &Value) -> JsResult<Vec<String>> {
    let bad = || Throw::type_error(format!("inject must be an array of at most {MAX_INJECTED} service names"));
    let names = if list.is_array() {
        list.items()?.take(MAX_INJECTED + 1).map(|name| name?.as_string().ok_or_else(bad)).collect::<JsResult<_>>()?
    } else if list.is_object() || list.is_nullish() {
        list.keys()?
    } else {
        return Err(bad());
    };
    // These names go into `inventory`, which must never be refused.
    let is_unfit = |name: &String| text::utf16_len(name) > 128 || firewall::refuses_text(name);
    if names.len() > MAX_INJECTED || names.iter().any(is_unfit) {
        return Err(bad());
    }
    Ok(names)
}

fn describe(issue: &Value) -> JsResult<String> {
    let message = issue.get("message")?.coerce_string()?;
    let mut path = Vec::new();
    for step in issue.get("path")?.items()?.take(MAX_ISSUES) {
        let step = step?;
        path.push(step.get("key")?.defined().unwrap_or(step).coerce_string()?);
    }
    Ok(if path.is_empty() { message } else { format!("{message} (at {})", path.join(".")) })
}

fn glimpse(value: &Value) -> String {
    text::cut(&value.inspect(), 80).into()
}
