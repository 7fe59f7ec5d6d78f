//! `market/catalog` and the `plugin/…` methods.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Call, Method, overview::NoParams, schema};
use crate::{
    json::{self, Raw},
    market::{Candidate, Catalog, Market, MarketError, Origin, PluginView, SourceRequest},
    wire::{self, Code, RpcError},
};

/// Each with how many seconds the app waits for it.
pub fn methods() -> Vec<Method> {
    vec![
        method("market/catalog", 90, catalog),
        method("plugin/list", 120, list),
        method("plugin/prepare-native", 300, prepare_native),
        method("plugin/discard-prepared-native", 30, discard_prepared_native),
        method("plugin/install", 1800, install),
        method("plugin/set-enabled", 180, set_enabled),
        method("plugin/uninstall", 1800, uninstall),
        method("plugin/cache-clear", 300, clear_caches),
    ]
}

type Answer<T> = Result<T, MarketError>;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CatalogParams {
    force_refresh: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
struct PrepareParams {
    source: SourceRequest,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct DiscardParams {
    prepared_token: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct InstallParams {
    /// It is not looked at if there is a token.
    #[schemars(with = "Option<SourceRequest>")]
    source: Option<Raw>,
    replace: Option<bool>,
    prepared_token: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct EnableParams {
    id: String,
    enabled: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
struct UninstallParams {
    id: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ClearParams {
    include_npm: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
struct Listed {
    /// The time, in milliseconds.
    revision: i64,
    plugins: Vec<PluginView>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Prepared {
    prepared_token: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    native_candidate: Option<Candidate>,
}

#[derive(Serialize, JsonSchema)]
struct Discarded {
    ok: bool,
}

#[derive(Serialize, JsonSchema)]
struct Changed {
    plugin: PluginView,
}

#[derive(Serialize, JsonSchema)]
struct Uninstalled {
    ok: bool,
    id: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Cleared {
    ok: bool,
    removed_files: usize,
}

async fn catalog(market: &'static Market, params: CatalogParams, _: Instant) -> Answer<Catalog> {
    market.catalog(params.force_refresh == Some(true)).await
}

async fn list(market: &'static Market, _: NoParams, deadline: Instant) -> Answer<Listed> {
    Ok(Listed { plugins: market.list(deadline).await?, revision: Timestamp::now().as_millisecond() })
}

async fn prepare_native(market: &'static Market, params: PrepareParams, deadline: Instant) -> Answer<Prepared> {
    let (prepared_token, native_candidate) = market.prepare(&params.source, deadline).await?;
    Ok(Prepared { prepared_token, native_candidate })
}

async fn discard_prepared_native(
    market: &'static Market,
    params: DiscardParams,
    deadline: Instant,
) -> Answer<Discarded> {
    market.discard(&params.prepared_token, deadline).await?;
    Ok(Discarded { ok: true })
}

async fn install(market: &'static Market, params: InstallParams, deadline: Instant) -> Answer<Changed> {
    let origin = match params.prepared_token {
        Some(token) => Origin::Prepared(token),
        None => {
            let source = params.source.unwrap_or_default().parse();
            Origin::Source(source.map_err(|error| MarketError::plain(error.within("source")))?)
        }
    };
    Ok(Changed { plugin: market.install(origin, params.replace == Some(true), deadline).await? })
}

async fn set_enabled(market: &'static Market, params: EnableParams, deadline: Instant) -> Answer<Changed> {
    Ok(Changed { plugin: market.set_enabled(&params.id, params.enabled == Some(true), deadline).await? })
}

async fn uninstall(market: &'static Market, params: UninstallParams, deadline: Instant) -> Answer<Uninstalled> {
    market.uninstall(&params.id, deadline).await?;
    Ok(Uninstalled { ok: true, id: params.id })
}

async fn clear_caches(market: &'static Market, params: ClearParams, deadline: Instant) -> Answer<Cleared> {
    Ok(Cleared { ok: true, removed_files: market.clear_caches(params.include_npm == Some(true), deadline).await? })
}

fn method<Params, Reply>(
    name: &'static str,
    app_seconds: u64,
    serve: impl AsyncFn(&'static Market, Params, Instant) -> Answer<Reply> + Copy + 'static,
) -> Method
where
    Params: DeserializeOwned + JsonSchema,
    Reply: Serialize + JsonSchema,
{
    // The rest is for going back after a failure, and for the reply.
    let time = Duration::from_secs(app_seconds) * 4 / 5;
    let answer = async move |call: Call, params: Raw| {
        let market = call.market.ok_or_else(turned_off)?;
        let params = params.parse().map_err(MarketError::plain)?;
        wire::body(&serve(market, params, Instant::now() + time).await?)
    };
    Method {
        name,
        serve: Box::new(move |call, params| Box::pin(async move { answer(call, params).await })),
        schemas: || [schema::of_input::<Params>(), schema::of_output::<Reply>()],
        is_urgent: false,
        own_time: Some(time),
    }
}

/// An error even for `plugin/list`: an empty list would make the app drop its records.
pub fn turned_off() -> RpcError {
    RpcError::new(Code::Marketplace, "the host's operator has turned the marketplace off").because("unsupported")
}

impl From<MarketError> for RpcError {
    fn from(error: MarketError) -> Self {
        let plain = Self::new(Code::Marketplace, &error);
        if error.reason.is_some() { plain.with(json::to_json(error)) } else { plain }
    }
}
