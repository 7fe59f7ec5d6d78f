//! Starting a package: a first run, a restart, or an update that rolls back if it fails.

use std::{
    pin::{Pin, pin},
    rc::Rc,
    time::{Duration, Instant},
};

use futures_lite::FutureExt;

use super::{
    Mode, Package, Plugin, Runner,
    plugin::{Active, Attempt, Outcome, Transition},
    policy::StandIn,
};
use crate::{
    base::tasks::{self, Latch},
    cordis::{Kind, Owner, Run},
    engine::{Account, Cause, Fault, Limits},
};

/// The old `apply` has this long, since the failed update may have used up the request's time.
const ROLLBACK_TIME: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Started {
    pub active: Rc<Active>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum StartError {
    #[error("package {0} has a client half, which this host cannot run; define one with code.host only")]
    ClientHalf(Rc<str>),
    #[error("{0}")]
    InvalidMode(String),
    #[error("plugin {0} is still starting; wait for that, or stop it")]
    InFlight(Rc<str>),
    #[error("plugin {0} was stopped while it was starting")]
    Cancelled(Rc<str>),
    #[error("{}", fault.message)]
    Failed {
        fault: Fault,
        /// For an update: whether the old run is active again.
        rolled_back: Option<bool>,
    },
}

/// One start, from its record to its outcome.
struct Start {
    runner: &'static Runner,
    plugin: Rc<Plugin>,
    attempt: Attempt,
    owner: Rc<Owner>,
    transition: Transition,
    deadline: Instant,
}

impl Runner {
    /// Without a `mode`, takes the one that fits. A refusal changes nothing.
    pub async fn start(
        &'static self,
        plugin: Rc<Plugin>,
        package: Rc<Package>,
        mode: Option<Mode>,
        deadline: Instant,
    ) -> Result<Started, StartError> {
        let mode = check(&plugin, &package, mode)?;
        let run_id = if plugin.is_installed() { package.id.clone() } else { self.run_ids.next("run") };
        let kind = package.kind.clone().unwrap_or(Kind::FunctionBody);
        let attempt = Attempt { run_id, package, mode };
        let transition = Transition::default();
        {
            let state = &mut *plugin.state.borrow_mut();
            state.next = Some(attempt.package.clone());
            state.latest = Some((attempt.clone(), Outcome::Starting));
            state.transition = Some(transition.clone());
        }
        if mode == Mode::Run {
            self.retire(&plugin);
        }
        let config = &self.cordis.config;
        let limits = Limits { cpu: config.vm_timeout, memory: config.plugin_memory, total_memory: config.total_memory };
        let account = Account::new(format!("plugin {}", plugin.id), limits);
        let owner = Owner::new(attempt.run_id.clone(), plugin.journal.clone(), account, kind);
        self.carry_out(plugin, attempt, owner, transition, deadline).await
    }

    /// `transition` is the plugin's already.
    pub(super) async fn carry_out(
        &'static self,
        plugin: Rc<Plugin>,
        attempt: Attempt,
        owner: Rc<Owner>,
        transition: Transition,
        deadline: Instant,
    ) -> Result<Started, StartError> {
        let start = Start { runner: self, plugin, attempt, owner, transition, deadline };
        // A task of its own, so that a caller who stops waiting cannot leave the plugin half started.
        let outcome = tasks::start_shared(async move {
            let outcome = start.carry_out().await;
            start.transition.done.set(());
            outcome
        });
        outcome.wait().await
    }

    /// Applies `old` again, which was unloaded to make way for a run that has failed.
    pub(super) async fn roll_back(&'static self, plugin: &Rc<Plugin>, old: &Rc<Active>, cancelled: &Latch) {
        let deadline = Instant::now() + ROLLBACK_TIME.min(self.cordis.config.call_timeout);
        if let Some(Err(fault)) = guarded(old.run.owner(), cancelled, pin!(old.run.load(deadline))).await {
            old.run.owner().report("the rollback failed", fault);
            if plugin.is_active(old) {
                plugin.state.borrow_mut().stand_in = StandIn::of(old);
            }
            self.retire(plugin);
            // Not past the deadline, so that the reply is still in time.
            tasks::before(deadline, plugin.ended()).await;
        }
    }
}

/// `None` if it is `cancelled`. Work of the run that nobody waits for can fail it too.
///
/// `work` is large, and by value it would be held twice.
async fn guarded(
    owner: &Owner,
    cancelled: &Latch,
    work: Pin<&mut impl Future<Output = Result<(), Fault>>>,
) -> Option<Result<(), Fault>> {
    let cancelled = async {
        cancelled.wait().await;
        None
    };
    let condemned = async { Some(Err(owner.account.verdict.wait().await.fault)) };
    let outcome = cancelled.or(condemned).or(async { Some(work.await) }).await?;
    Some(outcome.and_then(|()| owner.account.verdict.get().map_or(Ok(()), |verdict| Err(verdict.fault.clone()))))
}

fn check(plugin: &Plugin, package: &Package, mode: Option<Mode>) -> Result<Mode, StartError> {
    if package.client.is_some() {
        return Err(StartError::ClientHalf(package.id.clone()));
    }
    let state = plugin.state();
    let id = &plugin.id;
    let other = state.current.as_ref().filter(|current| current.id != package.id);
    match (mode, other) {
        (Some(Mode::Update), None) => Err(StartError::InvalidMode(format!(
            "plugin {id} has no other current package to update; use mode \"run\""
        ))),
        (Some(Mode::Run), Some(other)) => Err(StartError::InvalidMode(format!(
            "the current package of plugin {id} is {}; use mode \"update\" to change to {}",
            other.id, package.id
        ))),
        _ if state.transition.is_some() => Err(StartError::InFlight(id.clone())),
        (_, Some(_)) => Ok(Mode::Update),
        (_, None) => Ok(Mode::Run),
    }
}

impl Start {
    async fn carry_out(&self) -> Result<Started, StartError> {
        let owner = &self.owner;
        let old = self.plugin.active();
        let mut is_old_unloaded = false;
        let outcome = match Run::new(self.runner.cordis, owner.clone()) {
            Ok(run) => {
                let outcome = {
                    let loading = pin!(self.load(&run, old.as_deref(), &mut is_old_unloaded).or(self.abandoned()));
                    guarded(owner, &self.transition.cancelled, loading).await
                };
                if let Some(Ok(())) = outcome {
                    return Ok(self.commit(run).await);
                }
                run.end().await;
                outcome.and_then(Result::err)
            }
            Err(fault) => Some(fault),
        };
        outcome.iter().for_each(|fault| owner.report("the start failed", fault));
        if let Some(old) = old.filter(|old| is_old_unloaded && self.plugin.is_active(old)) {
            self.runner.roll_back(&self.plugin, &old, &self.transition.cancelled).await;
        }
        let fault = outcome
            .filter(|_| !self.transition.cancelled.is_set())
            .ok_or_else(|| StartError::Cancelled(self.plugin.id.clone()))?;
        self.conclude(Outcome::Failed(fault.clone()));
        Err(StartError::Failed {
            fault,
            rolled_back: (self.attempt.mode == Mode::Update).then(|| self.plugin.active().is_some()),
        })
    }

    /// The old run serves while the new source is evaluated, and its handlers until the commit.
    async fn load(&self, run: &Rc<Run>, old: Option<&Active>, is_old_unloaded: &mut bool) -> Result<(), Fault> {
        let package = &self.attempt.package;
        let late = || Fault::new(Cause::Timeout, "the previous run did not unload in time");
        package.kind.clone()?;
        tasks::before(self.deadline, self.plugin.ended()).await.ok_or_else(late)?;
        package.program(&self.plugin.id).evaluate(run, self.deadline).await?;
        if let Some(old) = old {
            *is_old_unloaded = true;
            tasks::before(self.deadline, old.run.unload().wait()).await.ok_or_else(late)?;
        }
        run.load(self.deadline).await
    }

    async fn abandoned(&self) -> Result<(), Fault> {
        self.transition.abandoned.wait().await;
        Err(Fault::new(Cause::Threw, "its file was edited again while it was starting"))
    }

    async fn commit(&self, run: Rc<Run>) -> Started {
        let runner = self.runner;
        let plugin = &self.plugin;
        runner.retire(plugin);
        let active = Rc::new(Active { attempt: self.attempt.clone(), run, listed: None.into() });
        {
            let state = &mut *plugin.state.borrow_mut();
            state.current = Some(self.attempt.package.clone());
            state.next = None;
            state.active = Some(active.clone());
            state.stand_in = None;
        }
        self.conclude(Outcome::Started);
        tracing::info!(plugin = &*plugin.id, run = &*self.attempt.run_id, "started");
        runner.watch_for_verdict(plugin, &active);
        if plugin.is_installed() {
            plugin.ended().await;
            return Started { active, warnings: Vec::new() };
        }
        let warnings = runner.warnings(plugin, &active);
        plugin.ended().await;
        let started = || Ok(vec![self.attempt.view(plugin).with("name", &*self.attempt.package.name)]);
        runner.cordis.events.emit("cordis/dynamic-package", started);
        Started { active, warnings }
    }

    fn conclude(&self, outcome: Outcome) {
        let state = &mut *self.plugin.state.borrow_mut();
        state.latest = Some((self.attempt.clone(), outcome));
        state.transition = None;
        self.runner.cordis.bump_revision();
    }
}
