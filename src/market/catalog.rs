//! The catalog: a public list in Markdown, of which a copy is kept.

use std::{collections::HashSet, io, path::Path, time::Duration};

use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use super::{
    CATALOG_CACHE, Market,
    error::{MarketError, Reason},
    source::Repository,
    words,
};
use crate::{
    base::{tasks, text},
    json,
    os::{
        files,
        http::{Download, DownloadError},
    },
};

const ADDRESSES: [&str; 3] = [
    "https://cdn.jsdelivr.net/gh/awesome-dsh-plugin/awesome-dsh-plugin@main/README.zh.md",
    "https://raw.githubusercontent.com/awesome-dsh-plugin/awesome-dsh-plugin/main/README.zh.md",
    "https://raw.githubusercontent.com/awesome-dsh-plugin/awesome-dsh-plugin/master/README.zh.md",
];
const HOSTS: [&str; 2] = ["cdn.jsdelivr.net", "raw.githubusercontent.com"];
const DOWNLOAD_TIME: Duration = Duration::from_secs(20);
const MAX_LIST_BYTES: usize = 4 << 20;
/// A reply may have 4 MiB, and some of that is for what is said of installed packages.
const MAX_ITEMS_BYTES: usize = 3900 << 10;
const FRESH_FOR: SignedDuration = SignedDuration::from_hours(6);
const CACHE_VERSION: u32 = 1;

const DEFAULT_CATEGORY: &str = "其他";
const SUPPORTED_CATEGORIES: [&str; 4] = ["工具与能力", "技能包", "工作流与自动化", "记忆"];
const VISUAL_CATEGORIES: [&str; 2] = ["主题与外观", "桌面与外观"];
/// The app shows it as it is, among its own Chinese.
const NEEDS_REVIEW: &str = "这类插件可能依赖桌面端界面或服务，安装后才能确定能否在手机上使用。";

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Catalog {
    #[serde(rename = "sourceURL")]
    source_url: String,
    fetched_at: String,
    /// It is six hours old or more.
    #[serde(default)]
    stale: bool,
    items: Vec<Item>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Cache {
    schema_version: u32,
    #[serde(flatten)]
    catalog: Catalog,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Item {
    id: String,
    name: String,
    #[serde(rename = "repositoryURL")]
    repository_url: String,
    repository_key: String,
    description: String,
    category: String,
    compatibility: Compatibility,
    #[serde(skip_serializing_if = "Option::is_none")]
    unsupported_reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    native_install_strategy: Option<Strategy>,
    #[serde(default)]
    installed: bool,
    #[serde(rename = "installedPluginID", skip_serializing_if = "Option::is_none")]
    installed_plugin_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    installed_version: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Compatibility {
    Supported,
    Review,
    Unsupported,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Strategy {
    NativeFirst,
    NativeInstalled,
    IshFallback,
    IshRequired,
}

impl Market {
    pub async fn catalog(&'static self, force_refresh: bool) -> Result<Catalog, MarketError> {
        self.start()?;
        let path = self.folder.join(CATALOG_CACHE);
        let mut catalog = match tasks::on_thread(move || read_cache(&path)).await? {
            Some(cached) if !force_refresh && !cached.is_stale() => cached,
            cached => self.download_catalog().await.or_else(|error| cached.ok_or(error))?,
        };
        catalog.stale = catalog.is_stale();
        let records = self.registry.records();
        for item in &mut catalog.items {
            let record = records.iter().find(|record| record.repository_key() == Some(&item.repository_key));
            item.installed = record.is_some();
            item.installed_plugin_id = record.map(|record| record.id.clone());
            item.installed_version = record.map(|record| record.version.clone());
        }
        Ok(catalog)
    }

    async fn download_catalog(&self) -> Result<Catalog, MarketError> {
        let addresses = match &self.mirrors.catalog {
            Some(mirror) => vec![mirror.clone()],
            None => ADDRESSES.iter().filter_map(|address| Url::parse(address).ok()).collect(),
        };
        let mut outcome = Err(Reason::DownloadFailed.with("the catalog has no address"));
        for url in addresses {
            outcome = self.download_catalog_from(url).await;
            if outcome.is_ok() {
                break;
            }
        }
        outcome
    }

    async fn download_catalog_from(&self, mut url: Url) -> Result<Catalog, MarketError> {
        let other_hosts = Some(&HOSTS[..]);
        let download =
            Download { url: &url, accept: "*/*", max_bytes: MAX_LIST_BYTES, time: DOWNLOAD_TIME, other_hosts };
        let bytes = download.to_vec().await.map_err(|error| {
            let reason = match error {
                DownloadError::TooSlow(_) => Reason::DownloadTimeout,
                DownloadError::TooLarge(_) => Reason::DownloadLimit,
                _ => Reason::DownloadFailed,
            };
            reason.with(format!("the catalog cannot be downloaded: {error}"))
        })?;
        // The operator's mirror may have a password.
        _ = url.set_password(None);
        let path = self.folder.join(CATALOG_CACHE);
        let keep = move || {
            let items = fit_in_a_reply(parse(&String::from_utf8_lossy(&bytes)));
            // A network's log-in page must not take the place of a good copy.
            if items.is_empty() {
                return Err(Reason::DownloadFailed.with("what was downloaded as the catalog lists no plugin"));
            }
            let source_url = words::tidy(url.as_str(), 2048);
            let catalog = Catalog { source_url, fetched_at: words::now(), stale: false, items };
            let cache = Cache { schema_version: CACHE_VERSION, catalog };
            if let Err(error) = write_cache(&path, &cache) {
                tracing::warn!(%error, "the catalog could not be kept");
            }
            Ok(cache.catalog)
        };
        tasks::on_thread(keep).await?
    }
}

impl Catalog {
    /// A time in the future says nothing of its age.
    fn is_stale(&self) -> bool {
        let age = self.fetched_at.parse().map(|fetched_at| Timestamp::now().duration_since(fetched_at));
        !age.is_ok_and(|age| (SignedDuration::ZERO..FRESH_FOR).contains(&age))
    }
}

fn read_cache(path: &Path) -> Option<Catalog> {
    let text = files::read_text(path, 4 * MAX_LIST_BYTES).ok()?;
    let cache: Cache = serde_json::from_str(text::without_bom(&text)).ok()?;
    (cache.schema_version == CACHE_VERSION).then_some(cache.catalog)
}

fn write_cache(path: &Path, cache: &Cache) -> io::Result<()> {
    files::replace(path, &serde_json::to_vec(cache)?)
}

fn parse(markdown: &str) -> Vec<Item> {
    let mut category = DEFAULT_CATEGORY.to_owned();
    let mut keys = HashSet::new();
    let mut items = Vec::new();
    for line in text::without_bom(markdown).lines() {
        if let Some(heading) = line.strip_prefix("### ") {
            let name = heading.find(char::is_alphanumeric).map_or(DEFAULT_CATEGORY, |start| &heading[start..]);
            category = words::tidy(name, 120);
        } else if let Some(item) = Item::parse(line, &category)
            && keys.insert(item.id.clone())
        {
            items.push(item);
        }
    }
    items
}

/// Descriptions give way first, and only then the last items.
fn fit_in_a_reply(mut items: Vec<Item>) -> Vec<Item> {
    for shorter in [300, 100] {
        if json::encoded_len(&items) <= MAX_ITEMS_BYTES {
            return items;
        }
        items.iter_mut().for_each(|item| item.description = words::tidy(&item.description, shorter));
    }
    let mut total = 0;
    items.retain(|item| {
        total += json::encoded_len(item) + 1;
        total <= MAX_ITEMS_BYTES
    });
    items
}

impl Item {
    /// From `- [name](address) — description`.
    fn parse(line: &str, category: &str) -> Option<Self> {
        let (name, rest) = line.strip_prefix("- [")?.split_once("](")?;
        let (address, rest) = rest.split_once(')')?;
        let description = rest.trim_start().strip_prefix(['—', '-'])?;
        if !address.starts_with("https://") {
            return None;
        }
        let repository = Repository::parse(address).ok()?;
        let is_supported = SUPPORTED_CATEGORIES.contains(&category);
        let is_visual = VISUAL_CATEGORIES.contains(&category);
        Some(Self {
            id: repository.key(),
            name: words::tidy(name, 160),
            repository_url: repository.url(),
            repository_key: repository.key(),
            description: words::tidy(description, 600),
            category: category.into(),
            compatibility: if is_supported { Compatibility::Supported } else { Compatibility::Review },
            unsupported_reason: (!is_supported).then(|| NEEDS_REVIEW.into()),
            native_install_strategy: Some(if is_visual { Strategy::IshRequired } else { Strategy::NativeFirst }),
            installed: false,
            installed_plugin_id: None,
            installed_version: None,
        })
    }
}
