//! What the running packages add to the app's own screens, and the calls that those screens make.

use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{
    Market,
    error::{MarketError, Reason},
    registry::Record,
};
use crate::{
    engine::Cause,
    json::{Document, Json, Members, Raw},
    runner::{Invocation, InvokeCode, InvokeError},
};

const CALL_TIME: Duration = Duration::from_secs(5);
const MAX_ARGUMENT_BYTES: usize = 16 << 10;
const MAX_RESULT_BYTES: usize = 64 << 10;
/// The parts of a stored manifest that only the host needs.
const PRIVATE_FIELDS: [&str; 2] = ["platform", "manifest"];

#[derive(Default, PartialEq, Serialize, JsonSchema)]
pub struct NativeClients {
    revision: u64,
    scope: Scope,
    plugins: Vec<NativeClient>,
}

#[derive(Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Scope {
    #[default]
    Process,
}

#[derive(PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct NativeClient {
    plugin_id: String,
    package_name: String,
    version: String,
    scope: Scope,
    activation_generation: u64,
    #[serde(flatten)]
    manifest: Members,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EndpointCall {
    plugin_id: String,
    activation_generation: u64,
    endpoint_id: String,
    arguments: Option<Raw>,
}

impl Market {
    pub fn native_clients(&self) -> NativeClients {
        let mut plugins =
            Vec::from_iter(self.registry.records().iter().filter_map(|record| self.native_client(record)));
        plugins.sort_by(|left, right| left.plugin_id.cmp(&right.plugin_id));
        let generations = Vec::from_iter(plugins.iter().map(|it| (it.plugin_id.clone(), it.activation_generation)));
        let (announced, revision) = &mut *self.loaded.announced.borrow_mut();
        if *announced != generations {
            *announced = generations;
            *revision += 1;
        }
        NativeClients { revision: *revision, scope: Scope::Process, plugins }
    }

    fn native_client(&self, record: &Record) -> Option<NativeClient> {
        let mut manifest = record.native_client.clone()?;
        self.loaded.plugin(&record.id)?.active()?;
        manifest.retain(|field, _| !PRIVATE_FIELDS.contains(&field.as_str()));
        Some(NativeClient {
            plugin_id: record.id.clone(),
            package_name: record.name.clone(),
            version: record.version.clone(),
            scope: Scope::Process,
            activation_generation: self.loaded.generation(&record.id),
            manifest,
        })
    }

    /// The result, as JSON text. `params` are those of an [`EndpointCall`].
    pub async fn call_endpoint(&self, params: &Raw) -> Result<Box<RawValue>, MarketError> {
        let call: EndpointCall = params.parse().map_err(|error| Reason::InvalidRequest.with(error))?;
        let EndpointCall { plugin_id: id, endpoint_id, .. } = &call;
        let argument = &call.arguments.clone().unwrap_or_else(|| Document::trusted("{}".into()));
        if !argument.is_object() || argument.text().len() > MAX_ARGUMENT_BYTES {
            return Err(Reason::InvalidRequest.with("arguments must be an object of at most 16 KiB"));
        }
        let active = self.loaded.plugin(id).and_then(|plugin| plugin.active());
        let active =
            active.ok_or_else(|| Reason::PluginNotRunning.with(format!("the plugin {id:?} is not running")))?;
        if call.activation_generation != self.loaded.generation(id) {
            return Err(Reason::StaleGeneration.with(format!("the plugin {id} has been loaded again since")));
        }
        let manifest = Json::from(self.registry.find(id)?.native_client);
        let endpoint = manifest["endpoints"].as_array().into_iter().flatten().find(|it| it["id"] == **endpoint_id);
        let endpoint =
            endpoint.ok_or_else(|| Reason::EndpointNotFound.with(format!("{id} has no endpoint {endpoint_id:?}")))?;

        let service = Some(endpoint["service"].as_str().unwrap_or_default());
        let method = endpoint["method"].as_str().unwrap_or_default();
        let invocation = Invocation { service, method, argument, deadline: Instant::now() + CALL_TIME };
        match invocation.on(&active.run).await {
            Ok(result) if result.get().len() <= MAX_RESULT_BYTES => Ok(result),
            Err(error) if error.fault.cause != Cause::TooLarge => Err(explain(error)),
            _ => Err(Reason::EndpointResultTooLarge.with(format!("{endpoint_id} has given more than 64 KiB"))),
        }
    }
}

fn explain(InvokeError { code, fault }: InvokeError) -> MarketError {
    match code {
        InvokeCode::ServiceNotActive | InvokeCode::ServiceNotFound | InvokeCode::MethodNotFound => {
            Reason::EndpointNotActive.with(fault.message)
        }
        InvokeCode::Timeout => Reason::EndpointTimeout.with(fault.message),
        _ => MarketError::plain(fault.message),
    }
}
