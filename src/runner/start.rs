//! Starting a package: a first run, a restart, or an update that rolls back if it fails.

use std::{
    rc::Rc,
    time::{Duration, Instant},
};

use futures_lite::FutureExt;

use super::{
    Mode, Package, Plugin, Runner,
    plugin::{Active, Attempt, Outcome, Transition},
};
use crate::{
    base::tasks,
    cordis::{Owner, Run},
    engine::{Cause, Fault, Limits},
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
        let attempt = Attempt { run_id: self.run_ids.next("run"), package, mode };
        let transition = Transition::default();
        {
            let state = &mut *plugin.state.borrow_mut();
            state.next = Some(attempt.package.clone());
            state.latest = Some((attempt.clone(), Outcome::Starting));
            state.transition = Some(transition.clone());
        }
        let start = Start { runner: self, plugin, attempt, transition, deadline };
        // A task of its own, so that a caller who stops waiting cannot leave the plugin half started.
        let outcome = tasks::start_shared(async move {
            let outcome = start.carry_out().await;
            start.transition.done.set(());
            outcome
        });
        outcome.wait().await
    }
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
        if self.attempt.mode == Mode::Run {
            self.runner.retire(&self.plugin);
        }
        let config = &self.runner.cordis.config;
        let limits = Limits { cpu: config.vm_timeout, memory: config.plugin_memory };
        let owner = Owner::new(self.attempt.run_id.clone(), self.plugin.journal.clone(), limits);
        let old = self.plugin.active();
        let mut is_old_unloaded = false;
        let outcome = match Run::new(self.runner.cordis, owner.clone()) {
            Ok(run) => match self
                .guarded(&owner, self.load(&run, old.as_deref(), &mut is_old_unloaded).or(self.abandoned()))
                .await
            {
                Some(Ok(())) => return Ok(self.commit(run).await),
                failure => {
                    run.end().await;
                    failure.and_then(Result::err)
                }
            },
            Err(fault) => Some(fault),
        };
        outcome.iter().for_each(|fault| owner.report("the start failed", fault));
        if let Some(old) = old.filter(|old| is_old_unloaded && self.is_active(old)) {
            self.roll_back(&old).await;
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
        package.defect.clone().map_or(Ok(()), Err)?;
        tasks::before(self.deadline, self.plugin.ended()).await.ok_or_else(late)?;
        run.evaluate(package.host.as_deref().unwrap_or_default(), self.deadline).await?;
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

    /// `None` if the start is cancelled. Work of the run that nobody waits for can fail it too.
    async fn guarded(&self, owner: &Owner, work: impl Future<Output = Result<(), Fault>>) -> Option<Result<(), Fault>> {
        let cancelled = async {
            self.transition.cancelled.wait().await;
            None
        };
        let condemned = async { Some(Err(owner.verdict.wait().await)) };
        let outcome = cancelled.or(condemned).or(async { Some(work.await) }).await?;
        Some(outcome.and_then(|()| owner.verdict.get().cloned().map_or(Ok(()), Err)))
    }

    async fn commit(&self, run: Rc<Run>) -> Started {
        let runner = self.runner;
        let plugin = &self.plugin;
        runner.retire(plugin);
        let active = Rc::new(Active { attempt: self.attempt.clone(), run, listed: None.into() });
        {
            let state = &mut *plugin.state.borrow_mut();
            (state.current, state.active) = (state.next.take(), Some(active.clone()));
        }
        self.conclude(Outcome::Started);
        runner.stop_if_condemned(plugin, &active);
        let warnings = runner.warnings(&active);
        plugin.ended().await;
        let started = || Ok(vec![self.attempt.view(plugin).with("name", &*self.attempt.package.name)]);
        runner.cordis.events.emit("cordis/dynamic-package", started);
        Started { active, warnings }
    }

    async fn roll_back(&self, old: &Rc<Active>) {
        let deadline = Instant::now() + ROLLBACK_TIME.min(self.runner.cordis.config.call_timeout);
        if let Some(Err(fault)) = self.guarded(old.run.owner(), old.run.load(deadline)).await {
            old.run.owner().report("the rollback failed", fault);
            self.runner.retire(&self.plugin);
            // Not past the deadline, so that the reply is still in time.
            tasks::before(deadline, self.plugin.ended()).await;
        }
    }

    fn is_active(&self, run: &Rc<Active>) -> bool {
        self.plugin.active().is_some_and(|active| Rc::ptr_eq(&active, run))
    }

    fn conclude(&self, outcome: Outcome) {
        let state = &mut *self.plugin.state.borrow_mut();
        (state.latest, state.transition) = (Some((self.attempt.clone(), outcome)), None);
        self.runner.cordis.bump_revision();
    }
}
