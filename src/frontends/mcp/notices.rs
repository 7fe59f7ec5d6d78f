//! What the server says unasked: that a list has changed, and how far a call is.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    time::Instant,
};

use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::Notify;

use crate::{
    base::{tasks, text},
    cordis::Cordis,
    json::{self, Json},
    os::stdio::Output,
    services::tools::Progress,
    wire::{self, RpcError},
};

const SUBSCRIPTION_KEY: &str = "io.modelcontextprotocol/subscriptionId";
const MAX_SUBSCRIPTIONS: usize = 64;

/// A call may report its progress this often at once, and then once in each interval.
const PROGRESS_BURST: u128 = 100;
const PROGRESS_INTERVAL_MS: u128 = 20;
/// Progress is not worth keeping for a client that is this far behind with reading.
const PROGRESS_BACKLOG_BYTES: usize = 1 << 20;

/// Some of the lists that can change.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Lists {
    #[serde(rename = "toolsListChanged", skip_serializing_if = "std::ops::Not::not")]
    tools: bool,
    #[serde(rename = "promptsListChanged", skip_serializing_if = "std::ops::Not::not")]
    prompts: bool,
}

pub struct Changes {
    output: Rc<Output>,
    unannounced: Cell<Lists>,
    happened: Notify,
    /// A client that has finished a handshake hears of every list.
    has_handshake: Cell<bool>,
    /// By the id of the request that opened each.
    subscriptions: RefCell<Vec<(Json, Lists)>>,
}

impl Changes {
    /// Changes that come together, or faster than the client reads, are announced as one.
    pub fn follow(cordis: &Cordis, output: Rc<Output>) -> Rc<Self> {
        let changes = Rc::new(Self {
            output,
            unannounced: Cell::default(),
            happened: Notify::new(),
            has_handshake: false.into(),
            subscriptions: RefCell::default(),
        });
        let noting = changes.clone();
        cordis.events.set_tap(move |event| noting.note(event));
        let announcing = changes.clone();
        tasks::spawn(async move {
            loop {
                announcing.happened.notified().await;
                announcing.announce();
                announcing.output.flush().await;
            }
        });
        changes
    }

    pub fn finish_handshake(&self) {
        self.has_handshake.set(true);
    }

    pub fn subscribe(&self, id: Json, lists: Lists) -> Result<(), RpcError> {
        self.unsubscribe(&id);
        if self.subscriptions.borrow().len() >= MAX_SUBSCRIPTIONS {
            return Err(RpcError::failed(format!("{MAX_SUBSCRIPTIONS} subscriptions are open; cancel one")));
        }
        let params = json!({ "_meta": { SUBSCRIPTION_KEY: id }, "notifications": lists });
        self.output.send([&wire::notification("notifications/subscriptions/acknowledged", params)]);
        self.subscriptions.borrow_mut().push((id, lists));
        Ok(())
    }

    pub fn unsubscribe(&self, id: &Json) {
        self.subscriptions.borrow_mut().retain(|(other, _)| other != id);
    }

    /// Sends what is due now.
    pub fn announce(&self) {
        let changed = self.unannounced.take();
        let tell = |wanted: Lists, params: Json| {
            for (list, is_due) in
                [("tools", changed.tools && wanted.tools), ("prompts", changed.prompts && wanted.prompts)]
            {
                if is_due {
                    self.output
                        .send([&wire::notification(&format!("notifications/{list}/list_changed"), params.clone())]);
                }
            }
        };
        if self.has_handshake.get() {
            tell(changed, json!({}));
        }
        for (id, wanted) in &*self.subscriptions.borrow() {
            tell(*wanted, json!({ "_meta": { SUBSCRIPTION_KEY: id } }));
        }
    }

    fn note(&self, event: &str) {
        match event {
            "tools/change" => self.unannounced.update(|lists| Lists { tools: true, ..lists }),
            "commands/change" => self.unannounced.update(|lists| Lists { prompts: true, ..lists }),
            _ => return,
        }
        self.happened.notify_one();
    }
}

/// Passes on the progress of one call.
pub struct Reporter {
    output: Rc<Output>,
    token: Json,
    began: Instant,
    sent: Cell<u128>,
    last: Cell<f64>,
}

impl Reporter {
    pub fn new(output: Rc<Output>, token: Json) -> Self {
        Self { output, token, began: Instant::now(), sent: 0.into(), last: f64::NEG_INFINITY.into() }
    }

    /// The protocol wants each report to be further than the one before.
    pub fn report(&self, Progress { progress, total, message }: Progress) {
        let allowed = PROGRESS_BURST + self.began.elapsed().as_millis() / PROGRESS_INTERVAL_MS;
        let is_flood = self.sent.get() >= allowed || self.output.unsent_bytes() > PROGRESS_BACKLOG_BYTES;
        if is_flood || progress <= self.last.get() {
            return;
        }
        self.last.set(progress);
        self.sent.update(|count| count + 1);
        let mut params = json!({ "progressToken": self.token, "progress": json::number(progress) });
        if let Some(total) = total {
            params["total"] = json::number(total);
        }
        if let Some(message) = message {
            params["message"] = text::cut(&crate::firewall::redact(&message), 1000).into();
        }
        self.output.send([&wire::notification("notifications/progress", params)]);
    }
}
