//! `cordis_inspect_list` and `cordis_inspect_query`: the way into the catalogue.

use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;

use super::{Attempt, Caller, Effect, Offer, failure};
use crate::{
    api::catalogue,
    json::{Json, Members},
    schema::Schema,
    services::tools::ToolResult,
};

struct Provider {
    id: &'static str,
    method: &'static str,
    description: &'static str,
    /// The input that names one item, for a provider that has two steps.
    selector: Option<&'static str>,
    query: fn(&Caller, Option<&str>) -> Result<Json, String>,
}

const PROVIDERS: [Provider; 4] = [
    Provider {
        id: "Service",
        method: "listService",
        description: "The services that a plugin can inject. Name one to get its methods and types in full.",
        selector: Some("service"),
        query: |caller, key| {
            key.map_or_else(
                || Ok(catalogue::services(caller.runner, caller.deadline)),
                |key| catalogue::service(caller.runner, caller.deadline, key),
            )
        },
    },
    Provider {
        id: "Event",
        method: "listEvents",
        description: "What a plugin can listen or reply to. Name one to get its arguments and types in full.",
        selector: Some("event"),
        query: |caller, name| {
            name.map_or_else(|| Ok(catalogue::events(caller.runner)), |name| catalogue::event(caller.runner, name))
        },
    },
    Provider {
        id: "Builtin",
        method: "listBuiltins",
        description: "ctx, harness and the globals that a plugin has besides those of standard JavaScript.",
        selector: None,
        query: |caller, _| Ok(catalogue::builtins(caller.runner)),
    },
    Provider {
        id: "Tool",
        method: "listTools",
        description: "The tools that this host offers now, those of plugins included.",
        selector: None,
        query: |caller, _| Ok(json!({ "tools": caller.runner.services.tools.schemas() })),
    },
];

#[derive(Deserialize)]
pub struct Query {
    platform: String,
    provider: String,
    method: String,
    input: Option<Json>,
}

pub fn list_offer() -> Offer {
    Offer {
        name: "cordis_inspect_list",
        title: "List the catalogues of the plugin API",
        effect: Effect::Reads,
        description: "List the catalogues that cordis_inspect_query can read.",
        parameters: json!({ "type": "object", "properties": {} }),
    }
}

pub fn query_offer() -> Offer {
    Offer {
        name: "cordis_inspect_query",
        title: "Read the plugin API",
        effect: Effect::Reads,
        description: "Read the exact plugin API. Provider and method: Service listService, Event listEvents, Builtin listBuiltins or Tool listTools.",
        parameters: json!({ "type": "object", "required": ["platform", "provider", "method"], "properties": {
            "platform": { "type": "string", "enum": ["host", "client"], "description": "Always host." },
            "provider": { "type": "string" },
            "method": { "type": "string" },
            "input": { "type": "object", "description": "{service: KEY} or {event: NAME} for one item in full." },
        } }),
    }
}

pub async fn list(_: Caller, _: IgnoredAny) -> Attempt {
    let providers = PROVIDERS.each_ref().map(|provider| {
        let Provider { id, method, description, .. } = provider;
        let method = json!({
            "name": method,
            "description": description,
            "inputSchema": provider.input_schema(),
            "outputSchema": { "type": "object" },
        });
        json!({ "platform": "host", "id": id, "description": description, "methods": [method] })
    });
    Ok(ToolResult::of(json!({ "providers": providers })))
}

pub async fn query(caller: Caller, Query { platform, provider: id, method, input }: Query) -> Attempt {
    if platform != "host" {
        return Err(failure(format_args!("there is no {platform} platform here; use host")));
    }
    let provider =
        PROVIDERS.iter().find(|provider| provider.id == id && provider.method == method).ok_or_else(|| {
            let known = PROVIDERS.each_ref().map(|provider| format!("{} {}", provider.id, provider.method)).join(", ");
            failure(format_args!("there is no provider {id:?} with the method {method:?}; these exist: {known}"))
        })?;
    let input = input.unwrap_or_else(|| json!({}));
    Schema::trusted(provider.input_schema()).validate(&input, "input").map_err(failure)?;
    let data = (provider.query)(&caller, provider.selector.and_then(|name| input[name].as_str())).map_err(failure)?;
    Ok(ToolResult::of(json!({ "platform": platform, "provider": id, "method": method, "data": data })))
}

impl Provider {
    fn input_schema(&self) -> Json {
        let properties = Members::from_iter(self.selector.map(|name| (name.into(), json!({ "type": "string" }))));
        json!({ "type": "object", "properties": properties, "additionalProperties": false })
    }
}
